#include "config/copies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "config/policy.hpp"
#include "config/table_names.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

bool excludes(const TableRule& rule, const Column& column) {
    return std::ranges::any_of(rule.exclude, [&](const std::string& name) { return column.is_called(name); });
}

/// A glob takes only the tables that no entry names.
bool takes_it_too(const TableRule& other, const TableRule& rule, const Table& source) {
    if (&other == &rule) return true;
    if (is_glob(other.source) != is_glob(rule.source)) return false;
    if (!is_glob(other.source))
        return other.source == rule.source || may_be_one_table(other.source, source.qualified_name());
    return fits_glob(other.source, source.schema, source.name) && !is_excepted(other, source.schema, source.name);
}

/// Whether `name` stands for the copy of `column` that is called `copy`.
bool is_name_of_copy(const std::string& name, const Column& column, const std::string& copy) {
    return equal_ignoring_case(name, copy) || (copy == column.name && column.is_called(name));
}

/// A sum is no copy, so of a summary only the group's columns count.
std::vector<std::string> copies_of(const TableRule& rule, const Column& column) {
    if (column.undeclared && rule.new_columns == NewColumns::Ignore) return {};
    std::vector<std::string> copies = mapped_names(rule, column);
    std::erase_if(copies, [&](const std::string& copy) {
        const auto is_it = [&](const std::string& name) { return is_name_of_copy(name, column, copy); };
        return rule.mapping == MappingKind::Summarize && !(rule.key && std::ranges::any_of(*rule.key, is_it));
    });
    return copies;
}

bool is_masked(const std::vector<MaskedColumn>& masks, const Column& column, const std::string& copy) {
    return std::ranges::any_of(masks,
                               [&](const MaskedColumn& mask) { return is_name_of_copy(mask.name, column, copy); });
}

}  // namespace

std::vector<std::string> mapped_names(const TableRule& rule, const Column& column) {
    std::vector<std::string> names;
    bool keeps_name = !excludes(rule, column);
    for (const ColumnRule& column_rule : rule.columns) {
        const bool renames = column_rule.kind == ColumnRule::Kind::Renamed && column.is_called(column_rule.source);
        if (renames) names.push_back(column_rule.target);
        if (renames || column.is_called(column_rule.target)) keeps_name = false;
    }
    if (keeps_name) names.push_back(column.name);
    return names;
}

std::vector<const TableRule*> entries_hiding(const PipelineConfig& pipeline, const TableRule& rule,
                                             const Table& source) {
    std::vector<const TableRule*> hiders;
    for (const TableRule& other : pipeline.tables) {
        const bool hides = !other.exclude.empty() || std::ranges::any_of(other.exits, is_mask);
        if (hides && takes_it_too(other, rule, source)) hiders.push_back(&other);
    }
    return hiders;
}

std::optional<Failure> bare_copy(const TableRule& rule, const TableRule& hider, const Table& source) {
    const std::vector<MaskedColumn> own_masks = masked_columns(rule);
    const std::vector<MaskedColumn> masks = masked_columns(hider);
    for (const Column& column : source.columns) {
        const bool has_mask = std::ranges::any_of(
            mapped_names(hider, column), [&](const std::string& copy) { return is_masked(masks, column, copy); });
        if ((!has_mask && !excludes(hider, column)) || is_declared_clear(rule, column)) continue;
        for (const std::string& copy : copies_of(rule, column)) {
            if (is_masked(own_masks, column, copy)) continue;
            const bool is_own = &rule == &hider;
            return Failure{
                Fault::Usage, code::config,
                fmt::format("{} of {} is {}{}, but is also copied in clear to {}", column.name, source.qualified_name(),
                            has_mask ? "masked" : "excluded", is_own ? "" : " by the entry at " + hider.place,
                            is_own ? copy : target_name(rule, source) + "." + copy),
                fmt::format("{} {} too, or list {} in this entry's `clear` if anyone may read it",
                            is_own || copy != column.name ? "mask" : "mask or exclude", copy, column.name),
                rule.place};
        }
    }
    return std::nullopt;
}

}  // namespace rh
