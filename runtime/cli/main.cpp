#include <fmt/core.h>

#include <csignal>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "exit_host/loader/unloading.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/process/signals.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

std::vector<Command> all_commands() {
    return {run_command(),    daemon_command(), check_command(),   init_command(),    new_command(),
            header_command(), test_command(),   refresh_command(), migrate_command(), errors_command(),
            status_command(), reset_command(),  verify_command(),  shadow_command()};
}

void print_help(std::FILE* stream) {
    fmt::print(stream,
               "Usage: rowhook COMMAND [OPTIONS]\n\nApplies row changes to a database through your exits, exactly "
               "once.\n\nCommands:\n");
    for (const Command& command : all_commands()) fmt::print(stream, "  {:<9} {}\n", command.name, command.summary);
    fmt::print(stream,
               "\n`rowhook COMMAND --help` lists a command's options.\n"
               "Exit status: 0 all well; 4 changes were skipped or held, or a difference was found;\n"
               "8 a wrong call or configuration; 12 stopped by a failure.\n");
}

Status dispatch(std::span<const std::string> words) {
    if (words.empty() || words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
        print_help(words.empty() ? stderr : stdout);
        return words.empty() ? Status::Usage : Status::Ok;
    }
    if (words[0] == "--version") {
        fmt::print("rowhook {}\n", ROWHOOK_VERSION);
        return Status::Ok;
    }
    std::vector<std::string> names;
    for (const Command& command : all_commands()) {
        if (words[0] == command.name) return invoke(command, words.subspan(1));
        names.emplace_back(command.name);
    }
    const std::string near = nearest(words[0], names);
    fail_usage({}, fmt::format("there is no command {}", words[0]),
               near.empty() ? "see `rowhook --help`" : fmt::format("did you mean {}?", near));
}

Status run(std::span<const std::string> words) {
    try {
        const Status status = dispatch(words);
        flush_results();
        return status;
    } catch (const Error& error) {
        log::error(error.what());
        return error.failure().fault == Fault::Usage ? Status::Usage : Status::Stopped;
    } catch (const std::exception& error) {
        log::error(error.what());
        return Status::Stopped;
    }
}

}  // namespace
}  // namespace rh::cli

int main(int count, char** words) {
    // A closed connection or a limit on file sizes must come back as an error that can be reported.
    rh::process::take_signal(SIGPIPE, SIG_IGN);
    rh::process::take_signal(SIGXFSZ, SIG_IGN);
    const int status = static_cast<int>(rh::cli::run(std::vector<std::string>(words + 1, words + count)));
    rh::exits::guard_ending(status);
    return status;
}
