#include "schema/target_names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/table_names.hpp"

namespace rh {

bool is_made_to_merge(const TableRule& rule) {
    const auto is_constant = [](const ColumnRule& column) { return column.kind == ColumnRule::Kind::Constant; };
    return (rule.mapping != MappingKind::Standard && rule.mapping != MappingKind::Adaptive) ||
           std::any_of(rule.columns.begin(), rule.columns.end(), is_constant);
}

const Table* TargetCatalog::find(const std::string& name) const {
    auto found = tables.find(name);
    if (found == tables.end()) found = tables.find(namespaces.shortest(name));
    return found == tables.end() ? nullptr : &found->second;
}

std::optional<Failure> clash_between(const PipelineConfig& pipeline, const SourceTable& first,
                                     const SourceTable& second, const Namespaces& target) {
    const TableRule& a = pipeline.tables[first.rule];
    const TableRule& b = pipeline.tables[second.rule];
    const std::string name = target_name(a, first);
    const std::string other_name = target_name(b, second);
    if (a.into != b.into || target.identity(name) != target.identity(other_name)) return std::nullopt;
    if (&a != &b && may_be_one_table(first.qualified_name(), second.qualified_name())) return std::nullopt;
    const bool is_meant =
        has_fixed_target(a) || has_fixed_target(b) || (&a != &b && (is_made_to_merge(a) || is_made_to_merge(b)));
    // All that keeps the sources of one table apart goes by its name, so a merge needs one spelling.
    if (is_meant && name == other_name) return std::nullopt;
    return Failure{
        Fault::Fatal, code::config,
        fmt::format("{} and {} would share one target table, {}", first.qualified_name(), second.qualified_name(),
                    name),
        fmt::format("list one of them with a `target` of its own, or give both `target: {}` to merge them", name),
        b.place};
}

}  // namespace rh
