#include "apply/check/earlier_sums.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "mapping/sharing.hpp"
#include "model/types/conform.hpp"
#include "state/bookmarks.hpp"
#include "state/tables/table_marks.hpp"

namespace rh {
namespace {

bool has_written(const std::string& subscription, const std::string& table, Target& target) {
    return !state::BookmarkTable(target, subscription).load().empty() ||
           state::TableMarks(target, subscription).find(table).has_value();
}

bool is_nonzero(Value total) {
    if (!total.has_value()) return false;
    const std::string text = text_of(total);
    return text.find_first_not_of("-0.") != std::string::npos;
}

/// Whether a row with the rule's constants has one of the rule's totals.
bool has_own_sums(const TableRule& rule, const Table& table, Target& target) {
    Table read{.name = table.name};
    const auto add = [&](const std::string& name) {
        const std::optional<std::size_t> index = table.find(name);
        if (index) read.columns.push_back(table.columns[*index]);
        return index.has_value();
    };
    for (const Sum& sum : rule.sums) add(sum.target);
    add(rule.count);
    const std::size_t totals = read.columns.size();
    if (totals == 0) return false;

    Arena arena;
    std::vector<Value> own(totals);
    for (const ColumnRule& column : rule.columns) {
        if (column.kind != ColumnRule::Kind::Constant || !add(column.target)) continue;
        const Value constant = column.constant ? Value::text(*column.constant) : Value::null();
        own.push_back(conform(constant, read.columns.back(), arena));
    }
    bool has_sums = false;
    target.open_table(read)->scan(
        own, {}, [&](Row row) { has_sums = has_sums || std::ranges::any_of(row.first(totals), is_nonzero); });
    return has_sums;
}

}  // namespace

void require_no_earlier_sums(const Config& config, const PipelineConfig& pipeline, const TableRule& rule,
                             const std::string& table, Target& target) {
    if (has_written(pipeline.name, table, target)) return;
    const std::optional<TableFacts> facts = target.describe(table);
    if (!facts || !has_own_sums(rule, facts->table, target)) return;
    // Another runtime may have begun meanwhile, and another subscription may add to the same sums.
    if (has_written(pipeline.name, table, target)) return;
    const std::vector<const TableRule*> others = rules_sharing(config, pipeline, rule, table, target.namespaces());
    for (const PipelineConfig& other : config.subscriptions) {
        const bool shares = std::ranges::any_of(
            other.tables, [&](const TableRule& its) { return std::ranges::count(others, &its) > 0; });
        if (shares && sharing_with(rule, others) == Sharing::Mixed && has_written(other.name, table, target)) return;
    }
    fail_usage(rule.place,
               fmt::format("{} already has sums, and the subscription {} has no bookmark, so it would add the same "
                           "changes again",
                           table, pipeline.name),
               "empty that table, or reload it with `rowhook refresh`; if the subscription was renamed, give it its "
               "former name");
}

}  // namespace rh
