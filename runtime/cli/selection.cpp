#include "cli/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/load.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace rh::cli {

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

}  // namespace rh::cli
