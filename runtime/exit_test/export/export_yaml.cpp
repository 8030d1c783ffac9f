#include <fmt/core.h>

#include <algorithm>

#include "config/definition.hpp"
#include "config/paths.hpp"
#include "config/yaml/yaml.hpp"
#include "config/yaml/yaml_text.hpp"
#include "exit_test/export/export_parts.hpp"
#include "model/types/conform.hpp"
#include "model/types/time.hpp"
#include "support/codec.hpp"
#include "support/json_writer.hpp"
#include "support/text.hpp"

namespace rh::exit_test {
namespace {

bool is_one_of(std::string_view key, std::initializer_list<std::string_view> keys) {
    return std::find(keys.begin(), keys.end(), key) != keys.end();
}

/// Writes parts of a configuration so that they mean the same in a file anywhere else.
class NodeWriter {
public:
    explicit NodeWriter(const std::string& folder) : folder_(folder) {}

    /// In `is_data`, keys are the user's own and name no path.
    [[nodiscard]] std::string write(const Node& node, bool is_data = false) const {
        if (node.is_null()) return "null";
        if (node.is_scalar()) {
            const bool is_relative_path =
                !is_data && is_one_of(node.key, {"library", "schema", "path", "to"}) && !node.text.starts_with("${");
            return yaml_scalar(is_relative_path ? path_from(folder_, node.text) : node.text);
        }
        is_data = is_data || is_one_of(node.key, {"params", "columns", "accumulate", "deduct", "on_code"});
        std::vector<std::string> items;
        for (const Node& item : node.items()) {
            if (!is_data && is_one_of(item.key, {"error_key", "refresh"})) continue;
            // A test opens no real target, and a URL can hold a password.
            if (!is_data && is_one_of(item.key, {"url"})) return "{type: sqlite, path: \":memory:\"}";
            items.push_back((node.is_map() ? yaml_scalar(item.key) + ": " : "") + write(item, is_data));
        }
        return node.is_map() ? "{" + join(items) + "}" : "[" + join(items) + "]";
    }

    /// As a key of the top level, with the items of a list on lines of their own.
    [[nodiscard]] std::string write_key(const Node& node) const {
        if (node.key != "exits" || node.items().empty()) return fmt::format("{}: {}\n", node.key, write(node));
        std::string text = node.key + ":\n";
        for (const Node& item : node.items()) text += fmt::format("  - {}\n", write(item));
        return text;
    }

private:
    const std::string& folder_;
};

const Node& item_of(const Node* list, std::size_t index, const Config& config) {
    if (list == nullptr || index >= list->items().size())
        fail_usage(config.path, "the file has changed while it was read", "try again");
    return list->items()[index];
}

const Node& node_of(const Node& root, const Config& config, const PipelineConfig& pipeline) {
    for (std::size_t index = 0; index < config.maps.size(); ++index) {
        if (&config.maps[index] == &pipeline) return item_of(root.find("maps"), index, config);
    }
    return item_of(root.find("subscriptions"), static_cast<std::size_t>(&pipeline - config.subscriptions.data()),
                   config);
}

std::string value_as_yaml(Value value, const Type& type) {
    if (!value.has_value()) return value.is_null() ? "null" : "{unavailable: true}";
    if (value.kind() == Value::Kind::Bytes) return fmt::format("{{hex: \"{}\"}}", to_hex(value.as_string()));
    if (type.kind == TypeKind::Boolean && !value.is_string()) return value.as_integer() != 0 ? "true" : "false";
    return value.is_string() ? yaml_scalar(value.as_string()) : text_of(value);
}

std::string journal_as_yaml(const Origin& origin) {
    Arena arena;
    const std::string timestamp =
        origin.timestamp == 0 ? "null"
                              : json_string(time::timestamp_from_ticks(origin.timestamp, time::micros, true, arena));
    std::string text = fmt::format("{{sequence: {}, timestamp: {}", origin.sequence, timestamp);
    for (const auto& [key, field] : journal_texts) {
        if (*(origin.*field) != '\0') text += fmt::format(", {}: {}", key, yaml_scalar(origin.*field));
    }
    return text + "}";
}

std::string operation_as_yaml(const Change& change) {
    const std::string before = row_as_yaml(*change.table, change.before);
    const std::string after = row_as_yaml(*change.table, change.after, change.has_placeholder);
    const bool is_streamed = change.delivery == Delivery::Streamed;
    switch (change.operation) {
        case Operation::Insert: return is_streamed ? "insert: " + after : "snapshot: [" + after + "]";
        case Operation::Update:
            return fmt::format("update:\n      before: {}\n      after: {}", change.before.empty() ? "null" : before,
                               after);
        case Operation::Delete: return "delete: " + before;
        case Operation::Clear: return is_streamed ? "clear: true" : "refresh: []";
        case Operation::RefreshBegin:
        case Operation::RefreshEnd: break;
    }
    return change.delivery == Delivery::Refresh ? "refresh: []" : "snapshot: []";
}

}  // namespace

std::string rule_as_yaml(const Config& config, const PipelineConfig& pipeline, const SourceTable& table) {
    Problems ignored;
    const Node root = load_yaml(config.path, config.limits, ignored).value_or(Node{});
    const Node& pipeline_node = node_of(root, config, pipeline);
    const Node& rule = item_of(pipeline_node.find("tables"), table.rule, config);
    const NodeWriter writer(config.folder);

    std::string text = fmt::format("source: {}\n", yaml_setting(table.qualified_name()));
    const Node* source_id = pipeline_node.find("source_id");
    text += source_id != nullptr ? writer.write_key(*source_id)
                                 : fmt::format("source_id: {}\n", yaml_setting(pipeline.source_id));
    text += "schema:\n" + definition_as_yaml(pipeline.tables[table.rule].schema.value_or(table), "  ");
    for (const Node& key : pipeline_node.items()) {
        const bool is_handed_down =
            is_one_of(key.key, {"new_columns", "on_absent", "zero_dates", "nul_in_text", "retry"});
        if (is_handed_down && rule.find(key.key) == nullptr) text += writer.write_key(key);
    }
    for (const Node& key : rule.items()) {
        if (!is_one_of(key.key, {"source", "schema", "into", "refresh"})) text += writer.write_key(key);
    }
    if (const Node* maps = root.find("maps")) text += writer.write_key(*maps);
    return text;
}

std::string row_as_yaml(const Table& table, Row row, bool marks_absent) {
    std::vector<std::string> cells;
    for (std::size_t index = 0; index < row.size(); ++index) {
        const Column& column = table.columns[index];
        if ((row[index].is_absent() && !marks_absent) || column.generated == Generated::Computed) continue;
        cells.push_back(yaml_scalar(column.name) + ": " + value_as_yaml(row[index], column.type));
    }
    return "{" + join(cells) + "}";
}

std::string change_as_yaml(const Change& change) {
    return fmt::format("    {}\n    journal: {}\n", operation_as_yaml(change), journal_as_yaml(change.origin));
}

}  // namespace rh::exit_test
