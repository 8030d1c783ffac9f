#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "config/pipeline_config.hpp"
#include "ports/exit.hpp"
#include "ports/notifier.hpp"
#include "ports/source.hpp"
#include "ports/target.hpp"

namespace rh {

class Catalog;

/// Whether a command is about a rule's table, of which it needs only the schema and the name.
using TableChoice = std::function<bool(const TableRule&, const Table&)>;

/// Opens what a configuration names. The pipeline knows no driver but through this.
class Drivers {
public:
    virtual ~Drivers() = default;

    virtual std::unique_ptr<Target> open_target(const TargetConfig& config) = 0;
    /// With `follow` the source waits for more instead of ending.
    virtual std::unique_ptr<Source> open_source(const PipelineConfig& pipeline, const Limits& limits, Catalog& catalog,
                                                bool follow) = 0;
    /// Does what a refresh cannot do once it holds the targets' write lock.
    virtual void prepare_refresh(const PipelineConfig& /*pipeline*/) {}
    /// The rows for each chosen table that can be refreshed. They are read one table after another, in any order.
    virtual std::vector<std::unique_ptr<RefreshRows>> open_refresh(const PipelineConfig& pipeline,
                                                                   const TableChoice& is_chosen, const Limits& limits,
                                                                   Catalog& catalog) = 0;
    virtual std::unique_ptr<ExitLibrary> load_exit(const ExitConfig& config) = 0;
    virtual std::unique_ptr<Notifier> load_notifier(const PipelineConfig& pipeline) = 0;
};

}  // namespace rh
