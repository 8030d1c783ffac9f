#include "config/read_map.hpp"

#include <fmt/core.h>

#include <cctype>

#include "config/read_card.hpp"
#include "config/read_exit.hpp"
#include "config/read_table.hpp"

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

TableConfig read_entry(Reader& reader, const Node& node, const MapConfig& map, TableConfig table) {
    Section section(reader, node, "a table");
    section.require("source", "public.orders");
    read_table(section, table);
    if (const Node* into = section.find("into"); into != nullptr && !map.targets.empty()) {
        std::vector<std::string_view> names;
        for (const TargetConfig& target : map.targets) names.emplace_back(target.name);
        table.into = reader.choice(*into, names).value_or(0);
    }
    section.finish();
    return table;
}

void read_tables(Section& section, MapConfig& map) {
    Reader& reader = section.reader();
    TableConfig defaults;
    read_table_defaults(section, defaults);
    map.on_error = defaults.on_error;
    map.retry = defaults.retry;
    section.require("tables", "[{source: public.orders}]");
    const Node* tables = section.find("tables");
    if (tables == nullptr) return;
    for (const Node& item : reader.list(*tables)) map.tables.push_back(read_entry(reader, item, map, defaults));
    if (map.tables.empty() && !tables->is_map()) {
        reader.error(*tables, "`tables` is empty", "list the tables, or take all with `- source: \"*\"`");
    }
}

/// The keys that subscriptions and nested maps share.
void read_map(Section& section, MapConfig& map) {
    Reader& reader = section.reader();
    map.place = section.place();
    map.source_id = map.name;
    section.read("source_id", map.source_id);
    if (const Node* source = section.find("source")) map.source = read_source(reader, *source, map.name);
    map.targets = read_targets(section);
    read_tables(section, map);
    if (const Node* burst = section.find("burst")) map.burst = read_burst(reader, *burst);
    section.read_switch("error_unit", "change", "transaction", map.whole_transactions);
    section.read_number("error_limit", map.error_limit, 0);
    if (const Node* key = section.find("error_key")) {
        map.error_key = reader.text(*key).value_or("");
        if (map.error_key == "none") map.error_key = "";
    }
}

}  // namespace

MapConfig read_subscription(Reader& reader, const Node& node) {
    Section section(reader, node, "a subscription");
    MapConfig map;
    section.require("name", "shop");
    section.require("source", "{type: file, path: changes.jsonl}");
    section.read("name", map.name);
    read_map(section, map);
    if (const Node* notify = section.find("notify")) map.notify = read_notify(reader, *notify);
    section.read("lock_timeout", map.stream_lock_timeout);
    section.read("patience", map.patience);
    section.finish();
    return map;
}

MapConfig read_nested_map(Reader& reader, const Node& node) {
    Section section(reader, node, "a map");
    MapConfig map{.name = node.key};
    read_map(section, map);
    if (map.source && map.source->kind != SourceKind::File && map.source->kind != SourceKind::Spool) {
        reader.error(
            section.at("source"),
            fmt::format("a map that an exit runs must end, and a {} source does not", name_of(map.source->kind)),
            "use a file or a spool, or make it a subscription");
    }
    section.finish();
    return map;
}

}  // namespace rh
