#include "daemon/fingerprint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "config/read/definition.hpp"
#include "exit_host/loader/load.hpp"
#include "exit_host/loader/shared_library.hpp"

namespace rh::daemon {

std::string fingerprint_of(const Config& config, const PipelineConfig& pipeline) {
    const Limits& limits = config.limits;
    std::string text = fmt::format("{} {} {} {} {}\n", config.folder, limits.record_size, limits.nesting,
                                   limits.read_ahead, limits.run_depth);
    std::map<std::string, std::string> places_by_library;
    const auto add = [&](const PipelineConfig& each) {
        text += fmt::format("{}\n", each.digest);
        for (const TableRule& rule : each.tables) {
            if (rule.schema) text += definition_as_yaml(*rule.schema, "");
            for (const ExitConfig& exit : rule.exits) places_by_library.emplace(library_path(exit), exit.place);
        }
    };
    add(pipeline);
    if (!places_by_library.empty()) std::ranges::for_each(config.maps, add);
    if (pipeline.notify && !pipeline.notify->library.empty())
        places_by_library.emplace(pipeline.notify->library, pipeline.notify->place);
    for (const auto& [path, place] : places_by_library)
        text += fmt::format("{}\n", std::hash<std::string>()(exits::read_library(place, path).bytes));
    return text;
}

}  // namespace rh::daemon
