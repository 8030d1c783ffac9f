#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/results.hpp"
#include "cli/running.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "mapping/plan.hpp"
#include "model/time.hpp"
#include "support/text.hpp"
#include "wiring/drivers.hpp"

namespace rh::cli {
namespace {

bool can_refresh(const MapConfig& map, const TableConfig& entry) {
    return entry.refresh || map.source->kind == SourceKind::Postgres;
}

bool could_be(const TableConfig& entry, const std::string& name) {
    return name == entry.target || matches_glob(entry.source, name) ||
           matches_glob(named_by(entry).name, name.substr(name.rfind('.') + 1));
}

/// The subscriptions that have something to reload. A table that is named must have rows to be reloaded from.
std::vector<const MapConfig*> maps_to_refresh(const Config& config, const Arguments& arguments) {
    const std::vector<const MapConfig*> chosen = chosen_maps(config, arguments);
    const std::vector<std::string> wanted = arguments.values("table");
    std::vector<const MapConfig*> maps;
    std::vector<std::string> unmet = wanted;
    std::vector<std::string> refreshable;
    for (const MapConfig* map : chosen) {
        for (const TableConfig& entry : map->tables) {
            if (!can_refresh(*map, entry)) continue;
            refreshable.push_back(entry.source);
            const auto is_it = [&](const std::string& name) { return could_be(entry, name); };
            std::erase_if(unmet, is_it);
            const bool is_wanted = wanted.empty() || std::any_of(wanted.begin(), wanted.end(), is_it);
            if (is_wanted && (maps.empty() || maps.back() != map)) maps.push_back(map);
        }
    }
    const std::string how = "give the table `refresh: {csv: PATH}` or `refresh: {url: URL, query: SQL}`";
    if (!unmet.empty()) {
        fail_usage(config.path, fmt::format("no table {} has rows to be refreshed from", unmet.front()),
                   refreshable.empty() ? how : fmt::format("name one of {}, or {}", join(refreshable), how));
    }
    if (maps.empty()) fail_usage(config.path, "no table has rows to be refreshed from", how);
    return maps;
}

Status refresh(const Arguments& arguments) {
    const Config config = read_config(arguments.words[0]);
    BuiltInDrivers drivers;
    Results results(arguments);
    for (const MapConfig* map : maps_to_refresh(config, arguments)) {
        ProgressLine progress;
        Subscription subscription(config, *map, drivers, run_options(arguments));
        const Outcome outcome = subscription.refresh({
            .is_chosen =
                [&](const TableConfig& entry, const Table& table) {
                    return names_table(arguments, table.qualified_name(), target_name(entry, table));
                },
            .timestamp = time::now_micros(),
            .on_progress =
                [&](const RefreshProgress& so_far) { progress.show(map->name, so_far.rows, "row", so_far.fraction); },
        });
        progress.erase();
        results.add(subscription, outcome);
    }
    return results.finish();
}

}  // namespace

Command refresh_command() {
    return {
        "refresh",
        "CONFIG",
        "Reload tables, all or nothing",
        1,
        1,
        {{"table", "NAME", "reload this table only; can be repeated"}, trace_option, log_values_option, json_option},
        refresh};
}

}  // namespace rh::cli
