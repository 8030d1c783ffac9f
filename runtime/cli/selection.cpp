#include "cli/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/load.hpp"
#include "mapping/plan.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

bool can_refresh(const MapConfig& map, const TableConfig& entry) {
    return entry.refresh || map.source->kind == SourceKind::Postgres;
}

bool could_be(const TableConfig& entry, const std::string& name) {
    return name == entry.target || matches_glob(entry.source, name) ||
           matches_glob(named_by(entry).name, name.substr(name.rfind('.') + 1));
}

}  // namespace

void log_problems(const Problems& problems) {
    for (const Failure& warning : problems.warnings) log::warning(describe(warning));
    for (const Failure& error : problems.errors) log::error(describe(error));
}

Config read_config(const std::string& path) {
    Problems problems;
    Config config = load_config(path, problems);
    if (problems.errors.empty()) {
        log_problems(problems);
        return config;
    }
    Failure last = std::move(problems.errors.back());
    problems.errors.pop_back();
    log_problems(problems);
    last.fault = Fault::Usage;
    throw Error(std::move(last));
}

std::vector<const MapConfig*> chosen_maps(const Config& config, const Arguments& arguments, Nested nested) {
    std::vector<const MapConfig*> maps;
    for (const MapConfig& map : config.subscriptions) maps.push_back(&map);
    if (nested == Nested::Included) {
        for (const MapConfig& map : config.maps) maps.push_back(&map);
    }
    const std::vector<std::string> wanted = arguments.values("subscription");
    std::vector<std::string> names;
    for (const MapConfig* map : maps) names.push_back(map->name);
    for (const std::string& name : wanted) {
        if (std::count(names.begin(), names.end(), name) == 0) {
            fail_usage(config.path, fmt::format("there is no subscription {}", name), "name one of " + join(names));
        }
    }
    std::erase_if(maps, [&](const MapConfig* map) {
        return !wanted.empty() && std::count(wanted.begin(), wanted.end(), map->name) == 0;
    });
    return maps;
}

bool names_table(const Arguments& arguments, const std::string& source, const std::string& target) {
    const std::vector<std::string> wanted = arguments.values("table");
    return wanted.empty() || std::any_of(wanted.begin(), wanted.end(), [&](const std::string& name) {
               return name == source || name == target || source.ends_with("." + name);
           });
}

TableChoice table_choice(const Arguments& arguments) {
    return [&arguments](const TableConfig& entry, const Table& table) {
        return names_table(arguments, table.qualified_name(), target_name(entry, table));
    };
}

void require_listed_tables(const Arguments& arguments, const Config& config, const Config& other) {
    std::vector<std::string> unmet = arguments.values("table");
    for (const Config* each : {&config, &other}) {
        for (const MapConfig& map : each->subscriptions) {
            for (const TableConfig& entry : map.tables)
                std::erase_if(unmet, [&](const std::string& name) { return could_be(entry, name); });
        }
    }
    if (!unmet.empty())
        fail_usage(config.path, "no table " + unmet.front() + " is listed", "mend the name after --table");
}

std::vector<const MapConfig*> maps_with_refresh_rows(const Config& config, const Arguments& arguments) {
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

}  // namespace rh::cli
