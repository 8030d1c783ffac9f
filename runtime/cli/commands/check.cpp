#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/commands/checker.hpp"
#include "cli/results.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "config/words.hpp"
#include "drivers/list.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

void print_text(const std::string& path, const std::vector<TableReading>& tables, const Problems& problems) {
    std::vector<std::vector<std::string>> rows = {
        {"subscription", "source", "target", "mapping", "key", "exits", "mode"}};
    for (const TableReading& table : tables) {
        rows.push_back({table.subscription, table.source, table.target + (table.exists ? "" : " (new)"),
                        std::string(name_of(table.mapping)), table.key.empty() ? "none" : join(table.key),
                        table.exits.empty() ? "none" : join(table.exits),
                        fmt::format("{}: {}", name_of(table.mode), table.why)});
    }
    if (!tables.empty()) print_table(rows);
    std::fflush(stdout);
    log_problems(problems);
    fmt::print("{}: {}{}\n", printable(path),
               problems.errors.empty() ? "ok" : counted(problems.errors.size(), "problem"),
               problems.warnings.empty() ? "" : ", " + counted(problems.warnings.size(), "warning"));
}

void print_json(const std::vector<TableReading>& tables, const Problems& problems) {
    const auto listed = [](const std::vector<Failure>& failures) {
        std::vector<JsonObject> objects;
        for (const Failure& failure : failures) objects.push_back(failure_as_json(failure));
        return objects;
    };
    std::vector<JsonObject> objects;
    for (const TableReading& table : tables) {
        objects.emplace_back()
            .add("subscription", table.subscription)
            .add("source", table.source)
            .add("target", table.target)
            .add("exists", table.exists)
            .add("mapping", name_of(table.mapping))
            .add("key", table.key)
            .add("exits", table.exits)
            .add("mode", name_of(table.mode))
            .add("mode_reason", table.why);
    }
    fmt::print("{}\n", JsonObject()
                           .add("ok", problems.errors.empty())
                           .add("problems", listed(problems.errors))
                           .add("warnings", listed(problems.warnings))
                           .add("tables", objects)
                           .str());
}

Status check(const Arguments& arguments) {
    Problems problems;
    const Config config = load_config(arguments.words[0], built_in_drivers(), problems);
    std::vector<TableReading> tables;
    if (problems.errors.empty()) {
        for (const PipelineConfig* pipeline : chosen_pipelines(config, arguments, Nested::Included)) {
            for (TableReading& table : check_pipeline(config, *pipeline, problems)) tables.push_back(std::move(table));
        }
    }
    if (arguments.has("json")) {
        print_json(tables, problems);
    } else {
        print_text(config.path, tables, problems);
    }
    return problems.errors.empty() ? Status::Ok : Status::Usage;
}

}  // namespace

Command check_command() {
    return {"check", "CONFIG", "Check the configuration, libraries, connections, keys and types; change nothing",
            1,       1,        {json_option},
            check};
}

}  // namespace rh::cli
