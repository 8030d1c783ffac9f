#include "apply/row/table_setup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/table_names.hpp"
#include "mapping/target_mapping.hpp"
#include "ports/alteration.hpp"
#include "state/trail/conflicts.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

bool is_real(TargetTransaction& target) {
    return &target.connection().real() == &target.connection();
}

/// Makes the schema of a table that is to be created, and returns the table under a name that leads there.
Table with_its_schema(TargetTransaction& target, Table table, const std::string& schema) {
    const Namespaces& names = target.connection().namespaces();
    if (!names.has_schemas) return table;
    if (!schema.empty()) {
        target.prepare_for_ddl();
        target.connection().create_schema(schema);
    } else if (!split_name(table.name).schema.empty() && !names.current.empty()) {
        // The dot is part of the source's name.
        table.name = name_in_schema(names.current, table.name);
    }
    return table;
}

/// An exit's table that is named after the target's own, as `orders_history` is, is renamed with it.
void follow_renamed_table(TargetTransaction& target, const Table& wanted, const TablePlan& plan) {
    const std::string& own = plan.shape.final.name;
    if (plan.former_targets.empty() || !wanted.name.starts_with(own) || target.connection().describe(wanted.name))
        return;
    for (auto former = plan.former_targets.rbegin(); former != plan.former_targets.rend(); ++former) {
        std::string name = *former + wanted.name.substr(own.size());
        if (const auto others = target.connection().namespaces().other_spellings(name); others.size() == 1)
            name = others.front();
        if (!target.connection().describe(name)) continue;
        target.prepare_for_ddl();
        target.connection().alter({.kind = Alteration::Kind::RenameTable,
                                   .table = name,
                                   .to = plan.schema.empty() ? wanted.name : split_name(wanted.name).name,
                                   .schema = plan.schema});
        log::info(fmt::format("renamed the table {} to {}", name, wanted.name));
        return;
    }
}

}  // namespace

void follow_renamed_columns(TargetTransaction& target, const Table& wanted) {
    for (const Column& column : wanted.columns) {
        if (column.former_names.empty()) continue;
        const std::optional<TableFacts> existing = target.connection().describe(wanted.name);
        const auto has = [&](const std::string& name) {
            return existing && find_as_target_does(existing->table, name, target.traits());
        };
        const auto former = std::find_if(column.former_names.rbegin(), column.former_names.rend(), has);
        if (has(column.name) || former == column.former_names.rend()) continue;
        target.prepare_for_ddl();
        target.connection().alter(
            {.kind = Alteration::Kind::RenameColumn, .table = wanted.name, .column = {*former}, .to = column.name});
        log::info(fmt::format("renamed the column {} of {} to {}", *former, wanted.name, column.name));
    }
}

void create_or_extend(TargetTransaction& target, const Table& wanted, const std::optional<TableFacts>& existing) {
    if (!existing) {
        target.prepare_for_ddl();
        target.connection().create_table(wanted);
        return;
    }
    for (Column column : wanted.columns) {
        if (find_as_target_does(existing->table, column.name, target.traits())) continue;
        // The rows that are there have no value for it.
        column.nullable = true;
        target.prepare_for_ddl();
        target.connection().add_column(wanted.name, column);
        if (is_real(target)) log::info(fmt::format("added the column {} to {}", column.name, wanted.name));
    }
}

void require_no_new_namesake(TargetTransaction& target, const TableRule& rule, const TablePlan& plan) {
    if (plan.existing || has_fixed_target(rule) || target.pipeline().is_nested || !is_real(target)) return;
    const Namespaces& names = target.connection().namespaces();
    if (names.ignores_case) return;
    const std::string wanted = names.shortest(plan.shape.final.name);
    const auto is_namesake = [&](const std::string& name) {
        return name != wanted && equal_ignoring_case(name, wanted) && !names.has_spelling(name);
    };
    for (const Table& table : target.connection().tables_where(is_namesake)) {
        // One with a mark is the copy of another source table.
        if (!target.table_watch().has_mark(table.name))
            fail(Fault::Transient, code::restart, fmt::format("the target has gained the table {}", table.name));
    }
}

Table set_up_table(TargetTransaction& target, const TableRule& rule, const TablePlan& plan) {
    Table own = plan.stored_table(rule);
    create_or_extend(target, plan.existing ? own : with_its_schema(target, own, plan.schema), plan.existing);
    for (const std::size_t index : plan.shape.widened) {
        const Column& column = own.columns[index];
        target.prepare_for_ddl();
        target.connection().widen_column(own.name, column);
        if (is_real(target))
            log::info(fmt::format("widened the column {} of {} to {}", column.name, own.name, to_string(column.type)));
    }
    return own;
}

std::vector<Table> set_up_tables(TargetTransaction& target, const TableRule& rule, const TablePlan& plan,
                                 const Exits& exits) {
    const auto ensure = [&](const Table& table) {
        follow_renamed_table(target, table, plan);
        follow_renamed_columns(target, table);
        create_or_extend(target, table, target.connection().describe(table.name));
    };
    std::vector<Table> tables{set_up_table(target, rule, plan)};
    for (const std::unique_ptr<Exit>& exit : exits) {
        for (const Table& table : exit->traits().tables) ensure(tables.emplace_back(table));
    }
    if (rule.conflict.kind != ConflictRule::Kind::None) ensure(state::ConflictTable::definition());
    return tables;
}

}  // namespace rh
