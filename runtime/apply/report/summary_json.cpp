#include "apply/report/summary_json.hpp"

#include <fmt/core.h>

namespace rh {
namespace {

void add_counts(JsonObject& json, const Counts& counts) {
    for (const Figure& figure : fate_figures) json.add(figure.key, counts.*figure.count);
    for (const Figure& figure : write_figures) json.add(figure.key, counts.*figure.count);
    JsonObject counters;
    for (const auto& [name, amount] : counts.counters) counters.add(name, amount);
    json.add("counters", counters);
}

JsonObject summary_as_json(const std::string& name, const Summary& summary) {
    JsonObject json;
    json.add("name", name)
        .add("read", summary.reads.read)
        .add("bursts", summary.bursts)
        .add("resent", summary.reads.resent);
    add_counts(json, summary.total());
    JsonObject unlisted;
    for (const auto& [table, changes] : summary.reads.unlisted) unlisted.add(table, changes);
    std::vector<JsonObject> tables;
    for (const TableSummary& table : summary.tables) {
        add_counts(
            tables.emplace_back().add("source", table.source).add("target", table.target).add("into", table.into),
            table.counts);
    }
    return json.add("unlisted", unlisted).add("tables", tables);
}

}  // namespace

JsonObject report_as_json(const std::string& name, const Report& report) {
    std::vector<JsonObject> maps;
    for (const auto& [pipeline, summary] : report.nested) maps.push_back(summary_as_json(pipeline, summary));
    return summary_as_json(name, report.own).add("maps", maps);
}

std::vector<JsonObject> loads_as_json(const std::vector<LoadProgress>& loads) {
    std::vector<JsonObject> all;
    for (const LoadProgress& load : loads) {
        JsonObject& json = all.emplace_back().add("table", load.table).add("rows", load.rows);
        if (load.fraction) json.add_json("fraction", fmt::format("{:.4f}", *load.fraction));
        if (load.seconds_left) json.add_json("seconds_left", fmt::format("{:.0f}", *load.seconds_left));
    }
    return all;
}

}  // namespace rh
