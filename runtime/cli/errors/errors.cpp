#include "cli/errors/errors.hpp"

#include <limits>

#include "cli/commands.hpp"
#include "cli/selection.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

Status errors(const Arguments& arguments) {
    const std::pair<const char*, Status (*)(const ErrorsCall&)> actions[] = {
        {"list", list_errors},  {"show", show_errors},     {"export", export_error},
        {"hold", hold_stopped}, {"replay", replay_errors}, {"discard", discard_errors}};
    std::vector<std::string> names;
    for (const auto& [name, action] : actions) {
        names.emplace_back(name);
        if (arguments.words[0] != name) continue;
        const Config config = read_config(arguments.words[1]);
        return action({config, arguments, ErrorSelection(config, arguments)});
    }
    fail_usage({}, "`errors` has no action " + arguments.words[0], "name one of " + join(names));
}

}  // namespace

Command errors_command() {
    return {"errors",
            "list|show|export|hold|replay|discard CONFIG [ID...]",
            "Work on the error table",
            2,
            std::numeric_limits<std::size_t>::max(),
            {{"table", "NAME", "only changes to this table"},
             {"code", "ID", "only changes that failed with this message ID"},
             {"into", "TARGET", "only the error table of this target"},
             {"all", nullptr, "list: also the replayed and the discarded; discard: all that are held or waiting"},
             {"dry-run", nullptr, "replay, discard: print what would be taken, and change nothing"},
             {"force", nullptr, "replay: also records whose table could not be told"},
             trace_option,
             log_values_option,
             json_option},
            errors};
}

}  // namespace rh::cli
