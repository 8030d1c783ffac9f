#include "daemon/status/inspector.hpp"

#include "drivers/drivers.hpp"
#include "drivers/list.hpp"
#include "state/bookmarks.hpp"
#include "state/errors.hpp"
#include "state/state.hpp"

namespace rh::daemon {

Inspector::Inspector(const Config& config, const PipelineConfig& pipeline)
    : config_(config), pipeline_(pipeline), catalog_(pipeline, TargetTables(pipeline.targets.size())) {
    for (const TargetConfig& target : pipeline.targets)
        state::State::check_version(*targets_.emplace_back(open_target(target, Access::ReadOnly)));
}

StoredStatus Inspector::stored() {
    StoredStatus stored;
    for (const std::unique_ptr<Target>& target : targets_) {
        stored.bookmarks.push_back(state::BookmarkTable(*target, pipeline_.name).load());
        state::ErrorTable errors(*target, pipeline_.name);
        stored.held.push_back(errors.count(state::ErrorState::Held));
        stored.waiting.push_back(errors.count(state::ErrorState::Waiting));
    }
    return stored;
}

std::vector<state::Stop> Inspector::stops() {
    return state::StopTable(*targets_.front(), pipeline_.name).load();
}

std::optional<Lag> Inspector::lag(const Bookmarks& bookmarks) {
    if (!pipeline_.source) return std::nullopt;
    if (!source_) source_ = BuiltInDrivers().open_source(pipeline_, config_.limits, catalog_, false);
    return source_->lag(bookmarks);
}

}  // namespace rh::daemon
