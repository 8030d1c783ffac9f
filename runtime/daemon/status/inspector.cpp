#include "daemon/status/inspector.hpp"

#include <algorithm>
#include <map>

#include "apply/commit/lost_tables.hpp"
#include "apply/commit/targets.hpp"
#include "config/policy.hpp"
#include "config/table_names.hpp"
#include "drivers/drivers.hpp"
#include "drivers/list.hpp"
#include "state/bookmarks.hpp"
#include "state/errors.hpp"
#include "state/refreshes.hpp"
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
    for (std::size_t into = 0; into < targets_.size(); ++into) add_loads(into, stored);
    return stored;
}

void Inspector::add_loads(std::size_t into, StoredStatus& stored) {
    const TargetConfig& target = pipeline_.targets[into];
    const std::unique_ptr<Target> apart =
        target.driver->is_local_file ? open_target(state::RefreshTable::home_of(target), Access::ReadOnly) : nullptr;
    for (state::Refresh& refresh :
         state::RefreshTable::under_way(apart ? *apart : *targets_[into], target, pipeline_.name))
        stored.loads.push_back(std::move(refresh.progress));
    for (const Bookmark& bookmark : stored.bookmarks[into]) {
        std::optional<LoadProgress> load =
            pipeline_.source ? pipeline_.source->driver->load_progress(bookmark) : std::nullopt;
        // Every target has the bookmarks of all tables.
        if (load && std::ranges::count(stored.loads, load->table, &LoadProgress::table) == 0)
            stored.loads.push_back(std::move(*load));
    }
}

std::vector<state::Stop> Inspector::stops() {
    return state::StopTable(*targets_.front(), pipeline_.name).load();
}

std::vector<std::vector<state::TableMode>> Inspector::modes(const Bookmarks& bookmarks) {
    std::vector<std::vector<state::TableMode>> all;
    const bool has_identities = source_traits(pipeline_).can_load;
    for (std::size_t into = 0; into < targets_.size(); ++into) {
        // A table that was renamed or dropped has left its row behind.
        std::multimap<std::string, std::string> sources_by_target;
        for (const Bookmark& bookmark : bookmarks[into]) {
            const auto table = has_identities ? pipeline_.source->driver->identity_of(bookmark) : std::nullopt;
            if (table) sources_by_target.emplace(table->target, table->qualified_name());
        }
        all.push_back(state::ModeTable(*targets_[into], pipeline_.name).load());
        std::erase_if(all.back(), [&](const state::TableMode& table) {
            if (!has_identities) return !may_write_to(pipeline_, into, table.target);
            const auto sources = sources_by_target.equal_range(table.target);
            return std::none_of(sources.first, sources.second,
                                [&](const auto& each) { return may_be_one_table(each.second, table.source); });
        });
    }
    return all;
}

std::vector<std::string> Inspector::left_out() {
    if (!source_traits(pipeline_).can_load || !has_protected_table(pipeline_)) return {};
    TargetTables catalogs;
    for (const std::unique_ptr<Target>& target : targets_)
        catalogs.push_back(read_names(pipeline_, catalogs.size(), *target));
    return pipeline_.source->driver->left_out(pipeline_, catalogs);
}

std::optional<Lag> Inspector::lag(const Bookmarks& bookmarks) {
    if (!pipeline_.source) return std::nullopt;
    if (!source_) source_ = BuiltInDrivers().open_source(pipeline_, config_.limits, catalog_, false);
    return source_->lag(bookmarks);
}

}  // namespace rh::daemon
