#include "daemon/fingerprint.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "config/read/definition.hpp"
#include "exit_host/loader/load.hpp"
#include "exit_host/loader/shared_library.hpp"

namespace rh::daemon {
namespace {

/// `find` gives the library's path.
std::string digest_of_library(const std::function<std::string()>& find, std::set<std::string>& seen) {
    try {
        const std::string path = find();
        if (!seen.insert(path).second) return "";
        return fmt::format("{}\n", std::hash<std::string>()(exits::read_library("", path).bytes));
    } catch (const Error&) {
        // That differs from whatever runs, so the library is loaded, and the load reports it.
        return "unreadable\n";
    }
}

}  // namespace

std::string fingerprint_of(const Config& config, const PipelineConfig& pipeline) {
    const Limits& limits = config.limits;
    std::string text = fmt::format("{} {} {} {} {}\n", config.folder, limits.record_size, limits.nesting,
                                   limits.read_ahead, limits.run_depth);
    std::set<std::string> libraries;
    const auto add = [&](const PipelineConfig& each) {
        text += fmt::format("{}\n", each.digest);
        for (const TableRule& rule : each.tables) {
            if (rule.schema) text += definition_as_yaml(*rule.schema, "");
            for (const ExitConfig& exit : rule.exits)
                text += digest_of_library([&] { return library_path(exit); }, libraries);
        }
    };
    add(pipeline);
    if (!libraries.empty()) std::ranges::for_each(config.maps, add);
    if (pipeline.notify && !pipeline.notify->library.empty())
        text += digest_of_library([&] { return pipeline.notify->library; }, libraries);
    return text;
}

}  // namespace rh::daemon
