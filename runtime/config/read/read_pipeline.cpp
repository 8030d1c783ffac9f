#include "config/read/read_pipeline.hpp"

#include <fmt/core.h>

#include <cctype>

#include "config/read/read_exit.hpp"
#include "config/read/read_source.hpp"
#include "config/read/read_table.hpp"
#include "ports/source_driver.hpp"

namespace rh {
namespace {

void read_fetch_unit(Reader& reader, const Node& node, BurstConfig& burst) {
    const std::optional<std::string> text = reader.text(node);
    if (!text) return;
    if (std::isalpha(static_cast<unsigned char>(text->front())) == 0) {
        burst.unit = BurstConfig::Unit::Exact;
        burst.fetch_unit = reader.number(node, 1, UINT64_MAX).value_or(1);
        return;
    }
    static constexpr std::string_view words[] = {"auto", "all"};
    burst.unit = static_cast<BurstConfig::Unit>(reader.choice(node, words).value_or(0));
}

BurstConfig read_burst(Reader& reader, const Node& node) {
    BurstConfig burst;
    if (node.is_scalar()) {
        read_fetch_unit(reader, node, burst);
        return burst;
    }
    Section section(reader, node, "`burst`");
    if (const Node* unit = section.find("fetch_unit")) read_fetch_unit(reader, *unit, burst);
    if (const Node* latency = section.find("latency")) burst.latency = reader.duration(*latency);
    if (const Node* rate = section.find("rate")) burst.rate = reader.positive_real(*rate).value_or(0);
    section.finish();
    return burst;
}

std::vector<TargetConfig> read_targets(Section& section) {
    Reader& reader = section.reader();
    std::vector<TargetConfig> targets;
    const Node* one = section.find("target");
    const Node* several = section.find("targets");
    if (several == nullptr) {
        section.require("target", "{type: sqlite, path: shop.db}");
        if (one != nullptr) targets.push_back(read_target(reader, *one));
        return targets;
    }
    if (one != nullptr) reader.error(*one, "`target` and `targets` are both given", "move this one into `targets`");
    if (const Node* type = several->find("type"); type != nullptr && type->is_scalar()) {
        reader.error(*several, "`targets` holds targets by name", "write `target` for just one");
        return targets;
    }
    for (const Node& entry : reader.entries(*several)) {
        targets.push_back(read_target(reader, entry));
        targets.back().name = entry.key;
    }
    if (targets.empty() && (several->is_map() || several->is_null())) {
        reader.error(*several, "`targets` is empty", "add one, as in `main: {type: sqlite, path: shop.db}`");
    }
    return targets;
}

TableRule read_table_rule(Reader& reader, const Node& node, const PipelineConfig& pipeline, TableRule table) {
    Section section(reader, node, "a table");
    section.require("source", "public.orders");
    read_table(section, table);
    if (const Node* into = section.find("into"); into != nullptr && !pipeline.targets.empty()) {
        std::vector<std::string_view> names;
        for (const TargetConfig& target : pipeline.targets) names.emplace_back(target.name);
        table.into = reader.choice(*into, names).value_or(0);
    }
    if (!pipeline.targets.empty()) table.name_case = pipeline.targets[table.into].name_case;
    section.finish();
    return table;
}

void read_tables(Section& section, PipelineConfig& pipeline) {
    Reader& reader = section.reader();
    TableRule defaults;
    read_table_defaults(section, defaults);
    pipeline.on_error = defaults.on_error;
    pipeline.retry = defaults.retry;
    section.require("tables", "[{source: public.orders}]");
    const Node* tables = section.find("tables");
    if (tables == nullptr) return;
    for (const Node& item : reader.list(*tables))
        pipeline.tables.push_back(read_table_rule(reader, item, pipeline, defaults));
    if (pipeline.tables.empty() && !tables->is_map()) {
        reader.error(*tables, "`tables` is empty", "list the tables, or take all with `- source: \"*\"`");
    }
}

std::size_t digest_of(const Node& node) {
    std::string text =
        fmt::format("{} {} {} {}{}", static_cast<int>(node.kind), node.quoted, node.key.size(), node.key, node.text);
    for (const Node& item : node.items()) text += fmt::format(" {}", digest_of(item));
    return std::hash<std::string>()(text);
}

/// The keys that subscriptions and nested maps share.
void read_pipeline(Section& section, PipelineConfig& pipeline) {
    Reader& reader = section.reader();
    pipeline.place = section.place();
    pipeline.digest = digest_of(section.node());
    pipeline.source_id = pipeline.name;
    section.read("source_id", pipeline.source_id);
    if (const Node* source = section.find("source")) pipeline.source = read_source(reader, *source, pipeline.name);
    pipeline.targets = read_targets(section);
    read_tables(section, pipeline);
    if (const Node* burst = section.find("burst")) pipeline.burst = read_burst(reader, *burst);
    section.read_switch("error_unit", "change", "transaction", pipeline.whole_transactions);
    section.read_number("error_limit", pipeline.error_limit, 0);
    section.read_switch("privacy", "standard", "strict", pipeline.is_privacy_strict);
    if (const Node* key = section.find("error_key")) {
        pipeline.error_key = reader.text(*key).value_or("");
        if (pipeline.error_key == "none") pipeline.error_key = "";
    }
}

}  // namespace

PipelineConfig read_subscription(Reader& reader, const Node& node) {
    Section section(reader, node, "a subscription");
    PipelineConfig pipeline;
    section.require("name", "shop");
    section.require("source", "{type: file, path: changes.jsonl}");
    section.read("name", pipeline.name);
    read_pipeline(section, pipeline);
    if (const Node* notify = section.find("notify")) pipeline.notify = read_notify(reader, *notify);
    section.read("lock_timeout", pipeline.stream_lock_timeout);
    section.read("patience", pipeline.patience);
    section.read_timeout("stall_timeout", pipeline.stall_timeout);
    section.read_timeout("login_retry", pipeline.login_retry);
    section.finish();
    return pipeline;
}

PipelineConfig read_nested_map(Reader& reader, const Node& node) {
    Section section(reader, node, "a map");
    PipelineConfig pipeline{.name = node.key, .is_nested = true};
    read_pipeline(section, pipeline);
    if (pipeline.source && !source_traits(pipeline).has_end) {
        reader.error(
            section.at("source"),
            fmt::format("a map that an exit runs must end, and a {} source does not", pipeline.source->driver->name),
            "use a file or a spool, or make it a subscription");
    }
    section.finish();
    return pipeline;
}

}  // namespace rh
