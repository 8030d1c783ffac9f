#include "config/read/check_config.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/paths.hpp"
#include "config/yaml/yaml.hpp"
#include "ports/source_driver.hpp"
#include "ports/target_driver.hpp"

namespace rh {
namespace {

void check_tables(const PipelineConfig& pipeline, Problems& problems) {
    for (const TableRule& table : pipeline.tables) {
        if (table.on_absent == OnAbsent::Fetch && !source_traits(pipeline).can_fetch) {
            add_problem(problems.errors, table.place, "`on_absent: fetch` needs a postgres source to fetch from",
                        "use `on_absent: default`, or have the source send whole rows");
        }
    }
}

bool share_file(const TargetConfig& a, const TargetConfig& b) {
    return a.path.starts_with('/') && b.path.starts_with('/') && is_same_file(a.path, b.path);
}

void check_own_targets(const PipelineConfig& pipeline, Problems& problems) {
    for (std::size_t later = 1; later < pipeline.targets.size(); ++later) {
        for (std::size_t earlier = 0; earlier < later; ++earlier) {
            if (!share_file(pipeline.targets[earlier], pipeline.targets[later])) continue;
            add_problem(problems.errors, pipeline.targets[later].place,
                        fmt::format("the targets {} and {} are one {} file, so each would wait for the other's lock",
                                    shown(pipeline.targets[earlier].name), shown(pipeline.targets[later].name),
                                    pipeline.targets[later].driver->title),
                        "make them one target, or use two files");
        }
    }
}

void check_nested_targets(const PipelineConfig& nested, const PipelineConfig& other, bool other_is_nested,
                          Problems& problems) {
    for (const TargetConfig& target : nested.targets) {
        for (const TargetConfig& other_target : other.targets) {
            if (!share_file(target, other_target)) continue;
            const std::string cause = fmt::format("the map {} and {} write to one {} file", shown(nested.name),
                                                  shown(other.name), target.driver->title);
            if (!other_is_nested) {
                add_problem(problems.errors, target.place, cause + ", so the map would wait for its caller's lock",
                            "give the map a file of its own, or write with `emit` instead");
            } else if (target.scope == Scope::Map || other_target.scope == Scope::Map) {
                add_problem(problems.warnings, target.place, cause + ", and `scope: map` keeps it locked",
                            "use two files if one subscription runs both");
            }
        }
    }
}

void check_pair(const PipelineConfig& earlier, const PipelineConfig& later, Problems& problems) {
    if (!later.name.empty() && later.name == earlier.name) {
        add_problem(problems.errors, later.place,
                    fmt::format("the name {} is already used at {}", shown(later.name), earlier.place),
                    "rename one: bookmarks are kept by name");
        return;
    }
    if (earlier.source && later.source && earlier.source->driver == later.source->driver)
        later.source->driver->check_pair(*earlier.source, *later.source, problems);
}

}  // namespace

void check_config(const Config& config, Problems& problems) {
    std::vector<const PipelineConfig*> all;
    for (const PipelineConfig& pipeline : config.subscriptions) all.push_back(&pipeline);
    for (const PipelineConfig& pipeline : config.maps) all.push_back(&pipeline);
    const std::size_t first_nested = config.subscriptions.size();
    for (std::size_t later = 0; later < all.size(); ++later) {
        check_tables(*all[later], problems);
        check_own_targets(*all[later], problems);
        for (std::size_t earlier = 0; earlier < later; ++earlier) {
            check_pair(*all[earlier], *all[later], problems);
            if (later < first_nested) continue;
            check_nested_targets(*all[later], *all[earlier], earlier >= first_nested, problems);
        }
    }
}

}  // namespace rh
