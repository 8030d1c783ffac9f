#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/results.hpp"
#include "cli/running.hpp"
#include "cli/selection.hpp"
#include "daemon/supervisor.hpp"
#include "support/log_setup.hpp"

namespace rh::cli {
namespace {

constexpr Option listen_option{"listen", "HOST:PORT", "serve the status page, /status, /metrics and /healthz"};
constexpr Option log_format_option{"log-format", "FORMAT", "text (default) or json"};

void choose_log_format(const std::string& format) {
    if (format == "json") return log::use_json();
    if (format != "text")
        fail_usage("--log-format", fmt::format("there is no format {}", format), "write text or json");
}

Status follow(const Arguments& arguments) {
    choose_log_format(arguments.value(log_format_option.name).value_or("text"));
    Results results(arguments);
    const Status status = daemon::supervise({
        .config_path = arguments.words[0],
        .listen = arguments.value(listen_option.name),
        .options = run_options(arguments),
        .choose = [&](const Config& config) { return chosen_pipelines(config, arguments); },
        .report = [&](const Subscription& ended, const Outcome& outcome) { results.add_summary(ended, outcome); },
    });
    return status == Status::Usage ? status : results.finish(status);
}

}  // namespace

Command daemon_command() {
    return {"daemon", "CONFIG", "Follow the sources until SIGTERM, and reload on SIGHUP",
            1,        1,        {listen_option, log_format_option, trace_option, log_values_option, json_option},
            follow};
}

}  // namespace rh::cli
