#include "cli/inspection.hpp"

#include "apply/commit/targets.hpp"
#include "state/state.hpp"

namespace rh::cli {

OpenTargets::OpenTargets(const PipelineConfig& pipeline, Access access) : pipeline_(pipeline) {
    for (const TargetConfig& config : pipeline.targets)
        state::State::check_version(*targets_.emplace_back(open_target(config, access)));
}

std::vector<Target*> OpenTargets::all() const {
    std::vector<Target*> targets;
    for (const std::unique_ptr<Target>& target : targets_) targets.push_back(target.get());
    return targets;
}

TargetTables OpenTargets::tables() {
    TargetTables tables;
    for (std::size_t index = 0; index < size(); ++index)
        tables.push_back(read_catalog(pipeline_, index, *targets_[index]));
    return tables;
}

}  // namespace rh::cli
