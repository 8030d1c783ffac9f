#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <limits>

#include "cases/output.hpp"
#include "cases/read.hpp"
#include "cases/report.hpp"
#include "cli/commands.hpp"
#include "cli/files.hpp"
#include "cli/running.hpp"
#include "cli/selection.hpp"
#include "config/yaml.hpp"
#include "support/text.hpp"
#include "target/open.hpp"

namespace rh::cli {
namespace {

/// A folder of cases can also hold the definitions and configurations that go with them.
bool is_another_kind_of_file(const std::string& path) {
    Problems ignored;
    const std::optional<Node> root = load_yaml(path, {}, ignored);
    return root && root->find("cases") == nullptr && root->find("schema") == nullptr &&
           (root->find("subscriptions") != nullptr || root->find("columns") != nullptr);
}

std::vector<cases::Case> load_all(const std::vector<std::string>& paths, Problems& problems) {
    std::vector<cases::Case> all;
    for (const std::string& path : paths) {
        std::vector<std::string> files = yaml_files_at(path);
        std::erase_if(files, [&](const std::string& file) { return file != path && is_another_kind_of_file(file); });
        if (files.empty()) add_problem(problems.errors, path, "the folder has no case file", "name one that has");
        for (const std::string& file : files) {
            for (cases::Case& test : cases::load_cases(file, problems)) all.push_back(std::move(test));
        }
    }
    return all;
}

void keep_named(std::vector<cases::Case>& all, const std::vector<std::string>& filters) {
    const auto passes = [](const cases::Case& test, const std::string& filter) {
        return test.name.find(filter) != std::string::npos || matches_glob(filter, test.name);
    };
    for (const std::string& filter : filters) {
        if (std::none_of(all.begin(), all.end(), [&](const cases::Case& test) { return passes(test, filter); }))
            fail_usage({}, fmt::format("no case has {} in its name", filter), "correct --filter");
    }
    std::erase_if(all, [&](const cases::Case& test) {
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
        std::signal(SIGINT, SIG_DFL);
        std::signal(SIGTERM, SIG_DFL);
    }
    return running;
}

cases::CaseOptions options_of(const Arguments& arguments, Probe* trace) {
    cases::CaseOptions options{.trace = trace};
    if (const std::optional<std::string> url = arguments.value("target")) {
        options.target = target_from_url(*url, "--target");
        if (options.target->kind == TargetKind::Sqlite && ::access(options.target->path.c_str(), F_OK) != 0)
            fail_usage("--target", "there is no such SQLite file", "leave --target out for an empty database");
        // A server that cannot be reached is reported once, and not for each case.
        open_target(*options.target, Access::ReadOnly);
    }
    return options;
}

cases::CaseResult run_aside(const cases::Case& test, const cases::CaseOptions& options) {
    const cases::OutputAside aside;
    return cases::run_case(test, options);
}

Status test(const Arguments& arguments) {
    if (arguments.has("subscription")) fail_usage({}, "a case file has no subscriptions", "choose cases with --filter");
    Problems problems;
    std::vector<cases::Case> all = load_all(arguments.words, problems);
    log_problems(problems);
    if (!problems.errors.empty()) return Status::Usage;
    keep_named(all, arguments.values("filter"));
    const RunOptions running = running_of(arguments);
    const cases::CaseOptions options = options_of(arguments, running.probe);

    std::vector<cases::CaseResult> results;
    for (const cases::Case& one : all) {
        if (running.stop->load()) fail(Fault::Fatal, {}, "the tests were interrupted");
        const cases::CaseResult& result = results.emplace_back(run_aside(one, options));
        if (!result.has_passed() && !arguments.has("json")) fmt::print("{}\n", cases::result_as_text(result));
    }
    fmt::print("{}\n",
               arguments.has("json") ? cases::results_as_json(results) : cases::tally_as_text(cases::tally(results)));
    if (const std::optional<std::string> path = arguments.value("junit"))
        write_file(*path, cases::results_as_junit(results));
    return cases::status_of(results);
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
