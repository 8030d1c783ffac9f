#pragma once

#include "ports/drivers.hpp"

namespace rh {

/// The real sources, targets and exits.
class BuiltInDrivers : public Drivers {
public:
    void prepare_refresh(const PipelineConfig& pipeline) override;
    RefreshTables open_refresh(const PipelineConfig& pipeline, const TableChoice& is_chosen, const Limits& limits,
                               Catalog& catalog) override;
    std::unique_ptr<ExitLibrary> load_exit(const ExitConfig& config) override;
    std::unique_ptr<Notifier> load_notifier(const PipelineConfig& pipeline) override;
};

}  // namespace rh
