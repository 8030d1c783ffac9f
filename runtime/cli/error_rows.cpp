#include "cli/error_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "cli/inspection.hpp"
#include "cli/selection.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

constexpr std::uint64_t rows_a_page = 500;

bool lists_or_is_empty(const std::vector<std::string>& wanted, const std::string& name) {
    return wanted.empty() || std::count(wanted.begin(), wanted.end(), name) > 0;
}

}  // namespace

ErrorSelection::ErrorSelection(const Config& config, const Arguments& arguments)
    : config_(config), arguments_(arguments), maps_(chosen_maps(config, arguments, Nested::Included)) {
    std::vector<std::string> targets;
    for (const MapConfig* map : maps_) {
        for (const TargetConfig& target : map->targets) targets.push_back(target.name);
    }
    for (const std::string& name : arguments.values("into")) {
        if (!lists_or_is_empty(targets, name))
            fail_usage(config.path, "there is no target " + name, "name one of " + join(targets));
    }
    for (const std::string& id : std::span(arguments.words).subspan(2)) {
        if (id == "stopped") {
            names_stop_ = true;
        } else {
            named_.push_back(find(id));
        }
    }
}

FoundError ErrorSelection::find(const std::string& id) const {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(id.data(), id.data() + id.size(), number);
    const bool is_number = error == std::errc() && end == id.data() + id.size();
    std::vector<FoundError> found;
    for (const MapConfig* map : maps_) {
        OpenTargets targets(*map, Access::ReadOnly);
        for (std::size_t target = 0; is_number && target < targets.size(); ++target) {
            std::optional<store::ErrorRow> row = store::ErrorTable(targets[target], map->name).find(number);
            if (row && has_target(*map, target)) found.push_back({map, target, std::move(*row)});
        }
    }
    if (found.empty())
        fail_usage({}, fmt::format("no error has the ID {}", id),
                   fmt::format("see `rowhook errors list {}`", config_.path));
    if (found.size() > 1) {
        fail_usage({}, fmt::format("several targets have an error with the ID {}", id),
                   "say which with --subscription or --into");
    }
    return std::move(found.front());
}

bool ErrorSelection::has_target(const MapConfig& map, std::size_t target) const {
    return lists_or_is_empty(arguments_.values("into"), map.targets[target].name);
}

bool ErrorSelection::has(const MapConfig& map, std::size_t target, const store::ErrorRow& row) const {
    const bool is_named = named_.empty() || std::any_of(named_.begin(), named_.end(), [&](const FoundError& found) {
                              return found.map == &map && found.target == target && found.row.id == row.id;
                          });
    return is_named && has_target(map, target) && names_table(arguments_, row.table_name, row.target_table) &&
           lists_or_is_empty(arguments_.values("code"), row.code);
}

void ErrorSelection::for_each(bool open_only, const std::function<void(const FoundError&)>& take) const {
    for (const MapConfig* map : maps_) {
        OpenTargets targets(*map, Access::ReadOnly);
        for (std::size_t target = 0; target < targets.size(); ++target) {
            store::ErrorTable errors(targets[target], map->name);
            for (auto rows = errors.page(0, rows_a_page, open_only); !rows.empty();
                 rows = errors.page(rows.back().id, rows_a_page, open_only)) {
                for (const store::ErrorRow& row : rows) {
                    if (has(*map, target, row)) take({map, target, row});
                }
            }
        }
    }
}

std::vector<std::pair<const MapConfig*, store::Stop>> ErrorSelection::stops() const {
    std::vector<std::pair<const MapConfig*, store::Stop>> found;
    for (const MapConfig* map : maps_) {
        OpenTargets targets(*map, Access::ReadOnly);
        const std::vector<store::Stop> stops = store::StopTable(targets[0], map->name).load();
        const auto last = std::find_if(stops.begin(), stops.end(), [](const store::Stop& stop) { return !stop.hold; });
        if (!stops.empty()) found.emplace_back(map, last != stops.end() ? *last : stops.back());
    }
    if (found.empty())
        fail_usage({}, "no subscription has been stopped by a change",
                   fmt::format("see `rowhook status {}`", config_.path));
    return found;
}

}  // namespace rh::cli
