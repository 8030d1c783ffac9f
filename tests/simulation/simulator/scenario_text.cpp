// A scenario as a user would write it: the configuration, and the lines of its source.

#include <fmt/core.h>

#include "scenario.hpp"

namespace sim {
namespace {

using Kind = Entry::Kind;

const char* word(Policy policy) {
    constexpr const char* words[] = {"stop", "skip", "error_table"};
    return words[static_cast<int>(policy)];
}

std::string target_text(const TargetPlan& target, const std::string& name) {
    return fmt::format("{{type: sqlite, path: {}.db, scope: {}, on_failure: {}}}", name, target.scope,
                       target.commits_on_failure ? "commit" : "rollback");
}

std::string mapping_text(const Entry& entry) {
    constexpr const char* rules[] = {"", ", conflict: source_wins", ", conflict: target_wins",
                                     ", conflict: {largest: n}"};
    switch (entry.kind) {
        case Kind::Standard: return rules[static_cast<int>(entry.conflict)];
        case Kind::Keyless: return ", key: []";
        case Kind::Shared: return fmt::format(", key: [origin, id], columns: {{origin: {{value: {}}}}}", entry.source);
        case Kind::Adaptive: return ", mapping: adaptive";
        case Kind::Audit: return ", mapping: audit";
        case Kind::Summarize: return ", mapping: summarize, key: [grp], accumulate: {total: n}, count: members";
        default:
            return fmt::format(", mapping: consolidate_{0}, columns: {{{1}_grp: grp, {1}_n: n, {1}_note: note}}",
                               entry.kind == Kind::ConsolidateOne ? "one" : "many", entry.source);
    }
}

/// Reading the configuration is a good part of a seed's time, so what is false is left out.
std::string flags_text(std::initializer_list<std::pair<const char*, bool>> flags) {
    std::string text;
    for (const auto& [name, is_set] : flags) {
        if (is_set) text += fmt::format(", {}: true", name);
    }
    return text;
}

/// Only an isolated exit is loaded from its library. The others are linked in, and told apart by their names.
std::string exit_text(const Scenario& scenario, const Entry& entry) {
    const ExitPlan& exit = *entry.exit;
    std::string text = fmt::format("{{library: {}, points: [{}{}{}], params: {{entry: {}, table: {}",
                                   exit.is_isolated ? "'" EXIT_LIBRARY "'" : "x.so", exit.before ? "1,3,5,7,9" : "",
                                   exit.before && exit.after ? "," : "", exit.after ? "2,4,6,8,10" : "",
                                   &entry - scenario.entries.data(), entry.target);
    text += flags_text({{"emits", exit.emits},
                        {"counts_rows", exit.counts_rows},
                        {"executes", exit.executes},
                        {"adds", exit.adds},
                        {"reads_totals", exit.reads_totals},
                        {"puts", exit.puts},
                        {"runs_map", exit.runs_map},
                        {"may_crash", exit.is_isolated},
                        {"mended", scenario.is_mended}});
    if (exit.signs) text += ", signs: " + entry.column("note");
    if (exit.looks_up) text += ", looks_up: " + entry.column("n");
    text += "}";
    if (exit.looks_ahead) text += ", name: looks_ahead";
    if (exit.is_classic) text += ", kind: classic, function: obey, columns: [note], partial_images: true";
    if (exit.is_isolated) text += ", isolation: process";
    if (exit.policy) text += fmt::format(", on_error: {}", word(*exit.policy));
    return text + "}";
}

std::string publisher_text(const char* name, const char* points, const std::string& params) {
    return fmt::format("{{library: x.so, name: {}, points: [{}], protects: false, params: {{{}}}}}", name, points,
                       params);
}

std::string exits_text(const Scenario& scenario, const Entry& entry) {
    std::string own = entry.exit ? exit_text(scenario, entry) : "";
    if (entry.publishes == Entry::Publishes::Nothing) return own;
    const bool is_first = entry.publishes == Entry::Publishes::Before;
    const std::string flags = flags_text({{"judged", scenario.exits_see_transactions},
                                          {"tallied", scenario.exits_tally},
                                          {"set_aside", scenario.exits_hear_of_set_aside},
                                          {"mended", scenario.is_mended}});
    std::string publisher =
        publisher_text("publisher", is_first ? "1,3,5,7" : "2,4,6,8",
                       fmt::format("entry: {}, target: d{}{}", &entry - scenario.entries.data(), entry.into, flags));
    if (own.empty()) return publisher;
    return is_first ? publisher + ", " + own : own + ", " + publisher;
}

std::string entry_text(const Scenario& scenario, const Entry& entry) {
    std::string text = fmt::format("      - {{source: public.{}, schema: *rows, target: {}, into: d{}{}", entry.source,
                                   entry.target, entry.into, mapping_text(entry));
    if (!entry.mode.empty()) text += ", apply: " + entry.mode;
    text += entry.adds_columns() ? ", new_columns: add" : ", new_columns: ignore";
    if (scenario.load) text += fmt::format(", refresh: {{csv: {}.csv}}", entry.source);
    text += ", before_images: whole";
    if (entry.fills_absent) text += ", on_absent: default";
    if (entry.suppresses_deletes) text += ", suppress: [delete]";
    text += fmt::format(", on_error: {}", entry.retries ? "retry" : word(entry.policy));
    if (entry.retries) text += fmt::format(", retry: {{then: {}}}", word(entry.policy));
    text += fmt::format(",\n         exits: [{}]", exits_text(scenario, entry));
    return text + "}\n";
}

std::string image_text(const Image& image) {
    if (image.empty()) return "null";
    std::string text;
    for (const auto& [column, value] : image) {
        const char* quote = value != null && value.front() > '9' ? "\"" : "";
        text += fmt::format("{0}\"{1}\":{2}{3}{2}", text.empty() ? '{' : ',', column, quote,
                            value == null ? "null" : value);
    }
    return text + "}";
}

}  // namespace

std::string configuration(const Scenario& scenario) {
    const bool is_spool = scenario.source == Scenario::Source::Spool;
    std::string text = fmt::format(
        R"(x-rows: &rows
  key: [id]
  columns: [{{name: id, type: bigint}}, {{name: grp, type: bigint}}, {{name: n, type: bigint}}, {{name: note, type: text}}]
subscriptions:
  - name: sim
    source: {{type: {}, path: {}, drop_resent: {}, on_success: {}}}
    burst: {{fetch_unit: {}, latency: 0}}
    retry: {{attempts: 2, delay: 0}}
    error_unit: {}
    error_key: {}
    targets:
)",
        is_spool ? "spool" : "file", is_spool ? "inbox" : "inbox/changes.jsonl", scenario.drops_resent,
        scenario.deletes_files ? "delete" : "keep", scenario.fetch_unit,
        scenario.whole_transactions && !scenario.exits_see_transactions ? "transaction" : "change",
        scenario.is_sealed ? "a secret" : "none");
    for (std::size_t index = 0; index < scenario.targets.size(); ++index) {
        const std::string name = fmt::format("d{}", index);
        text += fmt::format("      {}: {}\n", name, target_text(scenario.targets[index], name));
    }
    text += "    tables:\n";
    bool runs_map = false;
    for (const Entry& entry : scenario.entries) {
        text += entry_text(scenario, entry);
        runs_map = runs_map || (entry.exit && entry.exit->runs_map);
    }
    if (!runs_map) return text;
    text += "maps:\n";
    for (std::size_t index = 0; index < scenario.nested.size(); ++index) {
        const std::string name = fmt::format("m{}", index);
        std::string exits =
            scenario.maps_publish ? publisher_text("nested_publisher", "3", "target: " + name) + ", " : "";
        if (index + 1 < scenario.nested.size()) exits += "{library: x.so, points: [4], params: {relays: true}}";
        text += fmt::format(
            "  {0}:\n    targets: {{{0}: {1}}}\n"
            "    tables: [{{source: calls, schema: {{columns: [{{name: call, type: text}}]}}, exits: [{2}]}}]\n",
            name, target_text(scenario.nested[index], name), exits);
    }
    return text;
}

std::string line_of(const Record& record) {
    Image after = record.after;
    if (record.is_unreadable) after["n"] = "many";
    if (record.op == 'u') after.emplace("note", "__debezium_unavailable_value");
    const bool is_read = record.delivery == Record::Delivery::Snapshot;
    const char* const mark = record.ends_snapshot ? "last" : record.begins_snapshot ? "first" : "true";
    return fmt::format(
        R"({{"before":{},"after":{},"source":{{"connector":"postgresql","name":"db","ts_ms":{},"schema":"public",)"
        R"("table":"{}","txId":{},"lsn":{},"user_name":"{}","snapshot":"{}"}},"op":"{}"}})"
        "\n",
        image_text(record.before), image_text(after), 1'700'000'000'000 + record.lsn, record.table,
        record.transaction == 0 ? "null" : std::to_string(record.transaction), record.lsn, record.order,
        is_read ? mark : "false", is_read ? 'r' : record.op);
}

std::string csv_of(const Scenario& scenario, const std::string& table) {
    std::string text = "id,grp,n,note\n";
    for (const Record& record : scenario.records) {
        if (record.delivery != Record::Delivery::Load || record.table != table || record.op != 'c') continue;
        const Image& row = record.after;
        text += fmt::format("{},{},{},{}\n", row.at("id"), row.at("grp"), record.is_unreadable ? "many" : row.at("n"),
                            row.at("note") == null ? "" : row.at("note"));
    }
    return text;
}

}  // namespace sim
