#include "compare/verify/verify.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/comparing.hpp"
#include "cli/running.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

using comparison::DifferentRow;
using comparison::VerifiedTable;

struct Figure {
    const char* key;
    const char* label;
    std::uint64_t VerifiedTable::*count;
};

constexpr Figure figures[] = {{"source_rows", "source rows", &VerifiedTable::source_rows},
                              {"target_rows", "target rows", &VerifiedTable::target_rows},
                              {"missing", "missing", &VerifiedTable::missing},
                              {"extra", "extra", &VerifiedTable::extra},
                              {"differing", "differing", &VerifiedTable::differing},
                              {"unexplained", "unexplained", &VerifiedTable::unexplained},
                              {"in_flight", "in flight", &VerifiedTable::in_flight},
                              {"held", "held", &VerifiedTable::held},
                              {"unjudged", "not judged", &VerifiedTable::unjudged},
                              {"repaired", "repaired", &VerifiedTable::repaired}};
constexpr std::size_t figures_always_shown = 5;

std::uint64_t total(const std::vector<VerifiedTable>& tables, std::uint64_t VerifiedTable::*count) {
    std::uint64_t sum = 0;
    for (const VerifiedTable& table : tables) sum += table.*count;
    return sum;
}

std::uint64_t differences(const std::vector<VerifiedTable>& tables) {
    std::uint64_t sum = 0;
    for (const VerifiedTable& table : tables) sum += table.differences() + table.unexplained;
    return sum;
}

/// A row with no key is all values.
bool shows_key(const VerifiedTable& table, const DifferentRow& row, bool with_values) {
    return !row.key.empty() && (table.has_key || with_values);
}

JsonObject as_json(const VerifiedTable& table, bool with_values) {
    JsonObject json;
    json.add("source", table.source).add("target", table.target).add("into", table.into);
    json.add("judged", table.why_not_judged.empty());
    if (!table.why_not_judged.empty()) return json.add("reason", table.why_not_judged);
    for (const Figure& figure : figures) json.add(figure.key, table.*figure.count);
    JsonObject columns;
    for (const auto& [name, rows] : table.differing_columns) columns.add(name, rows);
    std::vector<JsonObject> examples;
    for (const DifferentRow& row : table.examples) {
        JsonObject& example = examples.emplace_back().add("kind", row.kind);
        if (shows_key(table, row, with_values)) example.add_json("key", row.key);
        if (row.number != 0) example.add("source_row", row.number);
        if (!row.columns.empty()) example.add("columns", row.columns);
        if (with_values && !row.expected.empty()) example.add_json("expected", row.expected);
        if (with_values && !row.found.empty()) example.add_json("found", row.found);
    }
    std::vector<JsonObject> caveats;
    for (const comparison::Caveat& caveat : table.caveats) {
        caveats.emplace_back();
        if (!caveat.column.empty()) caveats.back().add("column", caveat.column);
        caveats.back().add("reason", caveat.reason);
    }
    return json.add("columns", columns).add("examples", examples).add("caveats", caveats);
}

void print_details(const VerifiedTable& table, bool with_values) {
    const auto say = [&](const std::string& text) { fmt::print("  {}\n", printable(table.target + ": " + text)); };
    if (!table.why_not_judged.empty()) return say("not judged: " + table.why_not_judged);
    for (const DifferentRow& row : table.examples) {
        std::string line = row.kind;
        if (shows_key(table, row, with_values)) {
            line += " " + row.key;
        } else {
            line += row.number != 0 ? fmt::format(" row {} of the source", row.number) : " row";
        }
        if (!row.columns.empty()) line += " in " + join(row.columns);
        if (with_values && table.has_key && !row.expected.empty()) line += "; expected " + row.expected;
        if (with_values && table.has_key && !row.found.empty()) line += "; found " + row.found;
        say(line);
    }
    if (const std::uint64_t more = table.differences() + table.unexplained - table.examples.size(); more > 0) {
        say(fmt::format("{} not listed; --examples lists more", counted(more, "row")));
        for (const auto& [name, rows] : table.differing_columns) say(name + " differs in " + counted(rows, "row"));
    }
    for (const comparison::Caveat& caveat : table.caveats)
        say(caveat.column.empty() ? "note: " + caveat.reason
                                  : "column " + caveat.column + " not judged: " + caveat.reason);
}

void print(const std::string& subscription, const std::vector<VerifiedTable>& tables, const Arguments& arguments) {
    std::vector<Figure> shown(std::begin(figures), std::end(figures));
    shown.erase(std::remove_if(shown.begin() + figures_always_shown, shown.end(),
                               [&](const Figure& figure) { return total(tables, figure.count) == 0; }),
                shown.end());
    std::vector<std::vector<std::string>> rows = {{"source", "target"}};
    for (const Figure& figure : shown) rows.front().emplace_back(figure.label);
    for (const VerifiedTable& table : tables) {
        if (!table.why_not_judged.empty()) continue;
        rows.push_back({table.source, table.target});
        for (const Figure& figure : shown) rows.back().push_back(grouped(table.*figure.count));
    }

    const std::size_t judged = rows.size() - 1;
    const std::uint64_t found = differences(tables);
    std::string line =
        fmt::format("{} in {}", found == 0 ? "no difference" : counted(found, "difference"), counted(judged, "table"));
    if (judged == 0) line = "nothing compared";
    if (found > 0 && arguments.has("repair"))
        line += fmt::format(", {} repaired", grouped(total(tables, &VerifiedTable::repaired)));
    if (judged < tables.size()) line += fmt::format("; {} not judged", counted(tables.size() - judged, "table"));
    fmt::print("{}: {}\n", printable(subscription), line);
    if (judged > 0) print_table(rows);
    for (const VerifiedTable& table : tables) print_details(table, arguments.has("log-values"));
    std::fflush(stdout);
}

Status verify(const Arguments& arguments) {
    const Config config = read_config(arguments.words[0]);
    const RunOptions options = run_options(arguments);
    ProgressLine progress;
    const comparison::VerifyRequest request{
        .is_chosen = table_choice(arguments),
        .ignored_columns = arguments.values("ignore"),
        .most_examples = most_examples(arguments),
        .repairs = arguments.has("repair"),
        .on_progress = [&](const std::string& table, std::uint64_t rows, std::optional<double> fraction) {
            progress.show(table, rows, "row", fraction);
        }};
    // It refuses a call with nothing to compare. The other subscriptions are still reported, as not judged.
    pipelines_with_refresh_rows(config, arguments);

    Comparisons comparisons(arguments);
    bool has_met_a_table = false;
    bool has_compared = false;
    for (const PipelineConfig* pipeline : chosen_pipelines(config, arguments)) {
        std::vector<VerifiedTable> tables;
        comparisons.run(pipeline->name, [&] {
            comparison::verify(config, *pipeline, options, request, tables);
            return differences(tables) > 0 || std::ranges::any_of(tables, &VerifiedTable::is_incomplete);
        });
        progress.erase();
        has_met_a_table = has_met_a_table || !tables.empty() || comparisons.last_has_failed();
        has_compared = has_compared || std::ranges::count(tables, "", &VerifiedTable::why_not_judged) > 0;
        // Of a comparison that broke off, only the repairs that were committed are sure.
        if (comparisons.last_has_failed())
            std::erase_if(tables, [](const VerifiedTable& table) { return table.repaired == 0; });
        std::vector<JsonObject> listed;
        for (const VerifiedTable& table : tables) listed.push_back(as_json(table, options.log_values));
        comparisons.add_json(listed);
        if (!arguments.has("json") && !tables.empty()) print(pipeline->name, tables, arguments);
    }
    if (!has_met_a_table)
        fail_usage(config.path, "none of its tables is one of those asked for", "mend the name after --table");
    return comparisons.finish(has_compared ? Status::Ok : Status::Warning);
}

}  // namespace

Command verify_command() {
    return {"verify",
            "CONFIG",
            "Compare the target with the source, as the mappings and exits would leave it",
            1,
            1,
            {{"repair", nullptr, "write the rows that differ"},
             {"table", "NAME", "compare this table only; can be repeated"},
             ignore_option,
             examples_option,
             trace_option,
             {"log-values", nullptr, "show the values that differ, and not only the keys"},
             json_option},
            verify};
}

}  // namespace rh::cli
