#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "apply/check/checker.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/results.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "config/words.hpp"
#include "drivers/drivers.hpp"
#include "drivers/list.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

constexpr Option all_option{"all", nullptr, "list every table and every finding, however many"};
constexpr std::size_t most_rows = 12;
constexpr std::size_t fewest_in_group = 3;

using Rows = std::vector<std::vector<std::string>>;

std::vector<std::string> row_of(const TableReading& table) {
    return {table.subscription,
            table.source,
            table.target + (table.exists ? "" : " (new)"),
            std::string(name_of(table.mapping)),
            table.key.empty() ? "none" : join(table.key),
            table.exits.empty() ? "none" : join(table.exits),
            fmt::format("{}: {}", name_of(table.mode), table.why)};
}

/// One row for tables that are applied alike, which leaves the exceptions with rows of their own.
void add_groups(const std::vector<TableReading>& tables, Rows& rows) {
    std::vector<std::vector<const TableReading*>> groups;
    const auto manner = [](const TableReading& table) {
        return std::tuple(table.subscription, table.exists, table.mapping, table.key.empty(), table.exits, table.mode,
                          table.why);
    };
    for (const TableReading& table : tables) {
        const auto group = std::find_if(groups.begin(), groups.end(),
                                        [&](const auto& other) { return manner(*other.front()) == manner(table); });
        (group == groups.end() ? groups.emplace_back() : *group).push_back(&table);
    }
    std::stable_sort(groups.begin(), groups.end(), [](const auto& a, const auto& b) { return a.size() > b.size(); });
    for (const std::vector<const TableReading*>& group : groups) {
        if (group.size() < fewest_in_group) {
            for (const TableReading* table : group) rows.push_back(row_of(*table));
            continue;
        }
        TableReading all = *group.front();
        all.source = counted(group.size(), "table");
        all.target += ", ...";
        if (!all.key.empty()) all.key = {"their own"};
        rows.push_back(row_of(all));
    }
}

/// An auditor wants every column, so this is never cut short.
void print_coverage(const Config& config, const std::vector<TableReading>& tables, bool lists_all) {
    std::set<std::string> strict;
    for (const std::vector<PipelineConfig>* pipelines : {&config.subscriptions, &config.maps}) {
        for (const PipelineConfig& pipeline : *pipelines) {
            if (pipeline.is_privacy_strict) strict.insert(pipeline.name);
        }
    }
    Rows rows = {{"subscription", "source", "target", "column", "treatment"}};
    for (const TableReading& table : tables) {
        if (!lists_all && !strict.contains(table.subscription)) continue;
        for (const auto& [column, treatment, detail] : table.coverage)
            rows.push_back({table.subscription, table.source, table.target, column,
                            treatment + (detail.empty() ? "" : ": " + detail)});
    }
    if (rows.size() == 1) return;
    fmt::print("\n");
    print_table(rows);
}

void print_text(const Config& config, const std::vector<TableReading>& tables, const Problems& problems,
                bool lists_all) {
    Rows rows = {{"subscription", "source", "target", "mapping", "key", "exits", "mode"}};
    if (lists_all || tables.size() <= most_rows) {
        for (const TableReading& table : tables) rows.push_back(row_of(table));
    } else {
        add_groups(tables, rows);
    }
    if (!tables.empty()) print_table(rows);
    if (rows.size() <= tables.size()) fmt::print("  {} in all; --all lists each\n", counted(tables.size(), "table"));
    print_coverage(config, tables, lists_all);
    std::fflush(stdout);
    (lists_all ? log_problems : log_briefly)(problems);
    fmt::print("{}: {}{}\n", printable(config.path),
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
    std::vector<JsonObject> coverage;
    for (const TableReading& table : tables) {
        for (const Coverage& column : table.coverage) {
            coverage.emplace_back()
                .add("subscription", table.subscription)
                .add("source", table.source)
                .add("target", table.target)
                .add("column", column.column)
                .add("treatment", column.treatment)
                .add("detail", column.detail);
        }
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
    print_as_json(JsonObject()
                      .add("ok", problems.errors.empty())
                      .add("problems", listed(problems.errors))
                      .add("warnings", listed(problems.warnings))
                      .add("tables", objects)
                      .add("coverage", coverage)
                      .str());
}

Status check(const Arguments& arguments) {
    Problems problems;
    const Config config = load_config(arguments.words[0], built_in_drivers(), problems);
    std::vector<TableReading> tables;
    // What is wrong with the file itself is never cut short.
    const bool lists_all = arguments.has(all_option.name) || !problems.errors.empty();
    if (problems.errors.empty()) {
        BuiltInDrivers drivers;
        Runtime runtime(config, drivers, {});
        for (const PipelineConfig* pipeline : chosen_pipelines(config, arguments, Nested::Included)) {
            for (TableReading& table : check_pipeline(runtime, *pipeline, problems)) tables.push_back(std::move(table));
        }
    }
    if (arguments.has("json")) {
        print_json(tables, problems);
    } else {
        print_text(config, tables, problems, lists_all);
    }
    return problems.errors.empty() ? Status::Ok : Status::Usage;
}

}  // namespace

Command check_command() {
    return {"check", "CONFIG", "Check the configuration, libraries, connections, keys and types; change nothing",
            1,       1,        {all_option, json_option},
            check};
}

}  // namespace rh::cli
