#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <limits>

#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/output.hpp"
#include "cli/running.hpp"
#include "cli/selection.hpp"
#include "config/yaml/yaml.hpp"
#include "drivers/list.hpp"
#include "exit_test/read/read.hpp"
#include "exit_test/report/output.hpp"
#include "exit_test/report/report.hpp"
#include "support/process/signals.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

/// A folder of cases can also hold the definitions and configurations that go with them.
bool is_another_kind_of_file(const std::string& path) {
    Problems ignored;
    const std::optional<Node> root = load_yaml(path, {}, ignored);
    return root && root->find("cases") == nullptr && root->find("schema") == nullptr &&
           (root->find("subscriptions") != nullptr || root->find("columns") != nullptr);
}

std::vector<exit_test::Case> load_all(const std::vector<std::string>& paths, Problems& problems) {
    std::vector<exit_test::Case> all;
    for (const std::string& path : paths) {
        std::vector<std::string> files = yaml_files_at(path);
        std::erase_if(files, [&](const std::string& file) { return file != path && is_another_kind_of_file(file); });
        if (files.empty()) add_problem(problems.errors, path, "the folder has no case file", "name one that has");
        for (const std::string& file : files) {
            for (exit_test::Case& test : exit_test::load_cases(file, problems)) all.push_back(std::move(test));
        }
    }
    return all;
}

void keep_named(std::vector<exit_test::Case>& all, const std::vector<std::string>& filters) {
    const auto passes = [](const exit_test::Case& test, const std::string& filter) {
        return test.name.find(filter) != std::string::npos || matches_glob(filter, test.name);
    };
    for (const std::string& filter : filters) {
        if (std::none_of(all.begin(), all.end(), [&](const exit_test::Case& test) { return passes(test, filter); }))
            fail_usage({}, fmt::format("no case has {} in its name", filter), "correct --filter");
    }
    std::erase_if(all, [&](const exit_test::Case& test) {
        return !filters.empty() && std::none_of(filters.begin(), filters.end(),
                                                [&](const std::string& filter) { return passes(test, filter); });
    });
}

RunOptions running_of(Arguments arguments) {
    // The rows of a case are no secret to its author.
    arguments.options.try_emplace("log-values");
    RunOptions running = run_options(arguments);
    // Only on a server is there anything to tidy up; else a signal should end even an exit that hangs.
    if (!arguments.has("target")) {
        process::take_signal(SIGINT, SIG_DFL);
        process::take_signal(SIGTERM, SIG_DFL);
    }
    return running;
}

exit_test::CaseOptions options_of(const Arguments& arguments, ExitTracer* trace) {
    exit_test::CaseOptions options{.trace = trace};
    if (const std::optional<std::string> url = arguments.value("target")) {
        options.target = target_from_url(*url, "--target");
        if (options.target->driver->is_local_file && ::access(options.target->path.c_str(), F_OK) != 0)
            fail_usage("--target", fmt::format("there is no such {} file", options.target->driver->title),
                       "leave --target out for an empty database");
        // A server that cannot be reached is reported once, and not for each case.
        open_target(*options.target, Access::ReadOnly);
    }
    return options;
}

exit_test::CaseResult run_aside(const exit_test::Case& test, const exit_test::CaseOptions& options) {
    const exit_test::OutputAside aside;
    return exit_test::run_case(test, options);
}

Status test(const Arguments& arguments) {
    if (arguments.has("subscription")) fail_usage({}, "a case file has no subscriptions", "choose cases with --filter");
    Problems problems;
    std::vector<exit_test::Case> all = load_all(arguments.words, problems);
    log_problems(problems);
    if (!problems.errors.empty()) return Status::Usage;
    keep_named(all, arguments.values("filter"));
    const RunOptions running = running_of(arguments);
    const exit_test::CaseOptions options = options_of(arguments, running.tracer);

    std::vector<exit_test::CaseResult> results;
    for (const exit_test::Case& one : all) {
        if (running.stop->load()) fail(Fault::Fatal, {}, "the tests were interrupted");
        const exit_test::CaseResult& result = results.emplace_back(run_aside(one, options));
        if (!result.has_passed() && !arguments.has("json")) fmt::print("{}\n", exit_test::result_as_text(result));
    }
    if (arguments.has("json")) {
        print_as_json(exit_test::results_as_json(results));
    } else {
        fmt::print("{}\n", exit_test::totals_as_text(exit_test::totals(results)));
    }
    if (const std::optional<std::string> path = arguments.value("junit"))
        write_file(*path, exit_test::results_as_junit(results));
    return exit_test::status_of(results);
}

}  // namespace

Command test_command() {
    return {"test",
            "CASES...",
            "Run exit tests from case files, or folders of them",
            1,
            std::numeric_limits<std::size_t>::max(),
            {{"filter", "TEXT", "only cases whose name holds this text or matches it as a glob; can be repeated"},
             {"target", "URL", "run on this database, and leave it as it was"},
             {"junit", "FILE", "write a JUnit report"},
             trace_option,
             json_option},
            test};
}

}  // namespace rh::cli
