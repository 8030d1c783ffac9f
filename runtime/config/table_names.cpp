#include "config/table_names.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace rh {
namespace {

std::string filled(const std::string& pattern, const std::string& name) {
    std::string text;
    for (const char c : pattern) text += c == '*' ? name : std::string(1, c);
    return text;
}

}  // namespace

bool is_glob(std::string_view source) {
    return source.find_first_of("*?[") != std::string_view::npos;
}

bool fits_glob(const std::string& glob, const std::string& schema, const std::string& name) {
    return matches_glob(glob, schema.empty() || glob.find('.') == std::string::npos ? name : schema + "." + name);
}

bool is_excepted(const TableRule& rule, const std::string& schema, const std::string& name) {
    return std::any_of(rule.except.begin(), rule.except.end(), [&](const std::string& glob) {
        // As in `source`, a name can be given as it is, and with a schema that the stream does not tell.
        const bool is_its_name = glob == name || glob == schema + "." + name ||
                                 (schema.empty() && !is_glob(glob) && glob.ends_with("." + name));
        return is_its_name || fits_glob(glob, schema, name);
    });
}

bool may_be_one_table(const std::string& a, const std::string& b) {
    return a == b || a.ends_with("." + b) || b.ends_with("." + a);
}

Table named_by(const TableRule& rule) {
    const std::size_t dot = rule.source.rfind('.');
    if (dot == std::string::npos) return {.name = rule.source};
    return {.schema = rule.source.substr(0, dot), .name = rule.source.substr(dot + 1)};
}

bool has_fixed_target(const TableRule& rule) {
    return !rule.target.empty() && rule.target.find('*') == std::string::npos;
}

std::string target_schema(const TableRule& rule, const Table& source) {
    if (rule.target.empty()) return source.keeps_schema ? source.schema : "";
    return filled(split_name(rule.target).schema, source.schema);
}

std::string target_name(const TableRule& rule, const Table& source) {
    if (has_fixed_target(rule)) return rule.target;
    const std::string schema = target_schema(rule, source);
    const std::string name = rule.target.empty() ? source.name : filled(split_name(rule.target).name, source.name);
    return schema.empty() ? name : name_in_schema(schema, name);
}

bool can_keep_schema(const TableRule& rule, const Table& source, const Namespaces& target) {
    return target.has_schemas && rule.target.empty() && !source.schema.empty() &&
           source.schema != default_source_schema && !target.is_default(source.schema, source.name);
}

bool keeps_schema(const TableRule& rule, const Table& source, bool is_schema, const Namespaces& target) {
    return can_keep_schema(rule, source, target) && (is_schema || target.schemas.contains(source.schema));
}

bool has_schemas(const PipelineConfig& pipeline) {
    return pipeline.source && (pipeline.source->has_schemas || pipeline.source->format == Format::Wal2json);
}

}  // namespace rh
