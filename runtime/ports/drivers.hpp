#pragma once

#include <memory>

#include "config/pipeline_config.hpp"
#include "ports/exit.hpp"
#include "ports/notifier.hpp"
#include "ports/source_driver.hpp"
#include "ports/target_driver.hpp"

namespace rh {

/// Opens what a configuration names. A dry run and an exit's test put stand-ins here.
class Drivers {
public:
    virtual ~Drivers() = default;

    virtual std::unique_ptr<Target> open_target(const TargetConfig& config) {
        return rh::open_target(config, Access::ReadWrite);
    }
    /// With `follow` the source waits for more instead of ending.
    virtual std::unique_ptr<Source> open_source(const PipelineConfig& pipeline, const Limits& limits, Catalog& catalog,
                                                bool follow) {
        return pipeline.source->driver->open(pipeline, limits, catalog, follow);
    }
    /// Does what a refresh cannot do once it holds the targets' write lock.
    virtual void prepare_refresh(const PipelineConfig& /*pipeline*/) {}
    /// The rows for each chosen table that can be refreshed. They are read one table after another, in any order.
    virtual RefreshTables open_refresh(const PipelineConfig& pipeline, const TableChoice& is_chosen,
                                       const Limits& limits, Catalog& catalog) = 0;
    virtual std::unique_ptr<ExitLibrary> load_exit(const ExitConfig& config) = 0;
    virtual std::unique_ptr<Notifier> load_notifier(const PipelineConfig& pipeline) = 0;
};

}  // namespace rh
