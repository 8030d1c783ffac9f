#include "daemon/inspector.hpp"

#include "store/bookmarks.hpp"
#include "store/errors.hpp"
#include "store/state.hpp"
#include "target/open.hpp"
#include "wiring/drivers.hpp"

namespace rh::daemon {

Inspector::Inspector(const Config& config, const MapConfig& map)
    : config_(config), map_(map), catalog_(map, TargetTables(map.targets.size())) {
    for (const TargetConfig& target : map.targets)
        store::State::check_version(*targets_.emplace_back(open_target(target, Access::ReadOnly)));
}

Standing Inspector::standing() {
    Standing standing;
    for (const std::unique_ptr<Target>& target : targets_) {
        standing.bookmarks.push_back(store::BookmarkTable(*target, map_.name).load());
        store::ErrorTable errors(*target, map_.name);
        standing.held.push_back(errors.count(store::ErrorState::Held));
        standing.waiting.push_back(errors.count(store::ErrorState::Waiting));
    }
    return standing;
}

std::vector<store::Stop> Inspector::stops() {
    return store::StopTable(*targets_.front(), map_.name).load();
}

std::optional<Lag> Inspector::lag(const Bookmarks& bookmarks) {
    if (!map_.source) return std::nullopt;
    if (!source_) source_ = BuiltInDrivers().open_source(map_, config_.limits, catalog_, false);
    return source_->lag(bookmarks);
}

}  // namespace rh::daemon
