#include "mapping/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/copies.hpp"
#include "mapping/names/spelling.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

using From = PlannedColumn::From;

using rh::lists;

bool lists(const std::vector<std::string>& names, const Column& column) {
    return std::ranges::any_of(names, [&](const std::string& name) { return column.is_called(name); });
}

PlannedColumn* find(Plan& plan, const std::string& name) {
    const auto found = std::find_if(plan.columns.begin(), plan.columns.end(),
                                    [&](const PlannedColumn& planned) { return planned.column.is_called(name); });
    return found == plan.columns.end() ? nullptr : &*found;
}

PlannedColumn copy_of(const Table& source, std::size_t index, const std::string& name) {
    PlannedColumn planned{source.columns[index], From::Source, index};
    if (std::exchange(planned.column.name, name) != name) planned.column.former_names.clear();
    planned.column.encoding = Encoding::Unset;
    planned.column.generated = Generated::No;
    return planned;
}

PlannedColumn journal_column(const std::string& name, JournalField field) {
    Type type;
    if (field == JournalField::Timestamp) type.kind = TypeKind::TimestampTz;
    if (field == JournalField::Sequence || field == JournalField::RecordNumber) type.kind = TypeKind::BigInt;
    return {.column = {name, type}, .from = From::Journal, .journal = field};
}

/// A renamed column stands where its source does.
void add_source_columns(Plan& plan, const TableRule& rule, const Table& source) {
    for (std::size_t index = 0; index < source.columns.size(); ++index) {
        for (const std::string& name : mapped_names(rule, source.columns[index])) {
            plan.columns.push_back(copy_of(source, index, name));
            if (std::ranges::count(rule.columns, name, &ColumnRule::target) == 0)
                respell(plan.columns.back().column, folded(name, rule.name_case));
        }
    }
}

/// The target's names match across case and `exclude` does not, so such a slip would let the column through.
void refuse_exclusion_in_other_case(const TableRule& rule, const Table& source) {
    for (const std::string& name : rule.exclude) {
        if (source.find(name)) continue;
        for (const Column& column : source.columns) {
            if (!equal_ignoring_case(column.name, name) || lists(rule.exclude, column.name) ||
                lists(rule.clear, column.name))
                continue;
            fail_usage(
                rule.place,
                fmt::format("`exclude` names {}, which {} spells {}", name, source.qualified_name(), column.name),
                fmt::format("list {} in `exclude`, or in `clear` if it may be copied", column.name));
        }
    }
}

/// With no definition a name can only be checked against the stream, where a slip would let a column through.
void warn_of_unknown_names(const TableRule& rule, const Table& source) {
    std::vector<std::string> named = rule.exclude;
    for (const ColumnRule& column_rule : rule.columns) {
        if (column_rule.kind == ColumnRule::Kind::Renamed) named.push_back(column_rule.source);
    }
    const std::vector<std::string> known = source.column_names();
    for (const std::string& name : named) {
        if (source.find(name) || source.columns.empty()) continue;
        const std::string near = nearest(name, known);
        if (near.empty() || lists(named, near)) continue;
        log::warning(
            fmt::format("{}: {} has no column {}; did you mean {}?", rule.place, source.qualified_name(), name, near));
    }
}

void add_rule_columns(Plan& plan, const TableRule& rule, const Table& source) {
    for (const ColumnRule& column_rule : rule.columns) {
        if (column_rule.kind == ColumnRule::Kind::Journal)
            plan.columns.push_back(journal_column(column_rule.target, column_rule.journal));
        if (column_rule.kind != ColumnRule::Kind::Constant) continue;
        const std::optional<std::size_t> replaced = source.find(column_rule.target);
        const Type type = replaced ? source.columns[*replaced].type : Type{};
        plan.columns.push_back(
            {.column = {column_rule.target, type}, .from = From::Constant, .constant = column_rule.constant});
    }
}

void add_audit_columns(Plan& plan, const TableRule& rule) {
    for (const PlannedColumn& added :
         {journal_column(audit_entry_type, JournalField::EntryType),
          journal_column("changed_at", JournalField::Timestamp), journal_column("changed_by", JournalField::User),
          journal_column("sequence", JournalField::Sequence)}) {
        const std::string& name = added.column.name;
        const PlannedColumn* present = find(plan, name);
        if (present != nullptr && present->from == From::Source) {
            fail_usage(rule.place, fmt::format("the audit mapping adds a column {}, and the source has one too", name),
                       fmt::format("rename the source's with `columns: {{source_{0}: {0}}}`", name));
        }
        if (present == nullptr) plan.columns.push_back(added);
    }
}

/// Wide enough for any total. Floats are summed as decimals, where taking a value away again leaves no residue.
Type type_of_sum(const Type& term) {
    constexpr int sum_digits = 38;
    if (term.is_integer() || term.kind == TypeKind::Boolean) return {.kind = TypeKind::BigInt};
    if (term.kind != TypeKind::Decimal || term.precision == Type::unset) return {.kind = TypeKind::Decimal};
    return {.kind = TypeKind::Decimal, .precision = std::max(term.precision, sum_digits), .scale = term.scale};
}

void keep_group_and_sums(Plan& plan, const TableRule& rule, const Table& source) {
    std::erase_if(plan.columns, [&](const PlannedColumn& planned) {
        return planned.from == From::Source && !(rule.key && lists(*rule.key, planned.column));
    });
    for (const Sum& sum : rule.sums) {
        const std::optional<std::size_t> index = source.find(sum.source);
        if (!index) {
            fail_usage(rule.place, fmt::format("{} has no column {} to sum", source.qualified_name(), sum.source),
                       "name one of " + join(source.column_names()));
        }
        plan.columns.push_back({{sum.target, type_of_sum(source.columns[*index].type)}, From::Source, *index});
    }
    if (!rule.count.empty()) plan.columns.push_back({{rule.count, {.kind = TypeKind::BigInt}}});
}

/// An added column that is also mapped sets its type, such as that of a constant.
void add_declared_columns(Plan& plan, const TableRule& rule) {
    for (const Column& added : rule.add_columns) {
        if (PlannedColumn* present = find(plan, added.name)) {
            Column typed = added;
            typed.name = present->column.name;
            typed.former_names = present->column.former_names;
            present->column = std::move(typed);
        } else {
            plan.columns.push_back({added});
        }
    }
}

std::optional<std::vector<std::string>> mapped_key(const Plan& plan, const Table& source) {
    std::vector<std::string> key;
    for (const std::string& name : source.key) {
        const auto found = std::find_if(plan.columns.begin(), plan.columns.end(), [&](const PlannedColumn& planned) {
            return planned.from == From::Source && source.columns[planned.source].name == name;
        });
        if (found == plan.columns.end()) return std::nullopt;
        key.push_back(found->column.name);
    }
    if (key.empty()) return std::nullopt;
    return key;
}

std::vector<std::string> present_names(Plan& plan, std::vector<std::string> names) {
    for (std::string& name : names) {
        if (const PlannedColumn* planned = find(plan, name)) name = planned->column.name;
    }
    return names;
}

void settle_nulls(Plan& plan, MappingKind mapping) {
    for (PlannedColumn& planned : plan.columns) {
        const bool in_key = plan.key && lists(*plan.key, planned.column.name);
        if (in_key && has_one_row_a_key(mapping)) {
            planned.column.nullable = false;
        } else if (mapping == MappingKind::Audit || is_consolidation(mapping)) {
            // These write rows that have only some of their columns.
            planned.column.nullable = true;
        }
    }
}

}  // namespace

Table Plan::table() const {
    Table result{.name = name, .key = key.value_or(std::vector<std::string>{})};
    for (const PlannedColumn& planned : columns) result.columns.push_back(planned.column);
    return result;
}

Plan plan_target(const TableRule& rule, const Table& source) {
    refuse_exclusion_in_other_case(rule, source);
    if (!rule.schema) warn_of_unknown_names(rule, source);
    Plan plan{.name = target_name(rule, source)};
    add_source_columns(plan, rule, source);
    add_rule_columns(plan, rule, source);
    if (rule.mapping == MappingKind::Audit) add_audit_columns(plan, rule);
    if (rule.mapping == MappingKind::Summarize) keep_group_and_sums(plan, rule, source);
    add_declared_columns(plan, rule);
    plan.key = rule.key ? present_names(plan, *rule.key) : mapped_key(plan, source);
    settle_nulls(plan, rule.mapping);
    return plan;
}

std::optional<ClassicTables> classic_tables(const TableRule& rule) {
    if (!rule.schema) return std::nullopt;
    return ClassicTables{*rule.schema, plan_target(rule, *rule.schema).table()};
}

bool has_one_row_a_key(MappingKind mapping) {
    return mapping != MappingKind::Audit && mapping != MappingKind::ConsolidateMany;
}

bool is_consolidation(MappingKind mapping) {
    return mapping == MappingKind::ConsolidateOne || mapping == MappingKind::ConsolidateMany;
}

}  // namespace rh
