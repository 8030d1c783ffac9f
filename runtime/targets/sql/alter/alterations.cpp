// The part of SqlTarget that decides whether a step of a migration is needed, and makes it.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/error.hpp"
#include "targets/sql/sql_target.hpp"

namespace rh::sql {
namespace {

/// Only the driver's own catalog tells whether such a step is needed.
bool is_decided_by_plan(Alteration::Kind kind) {
    using enum Alteration::Kind;
    return kind == AddLabel || kind == RenameLabel || kind == AddPartition || kind == DropPartition ||
           kind == DetachPartition;
}

/// An enum can outlast its table, which would then be made anew with the old labels.
bool needs_no_table(const Alteration& step) {
    using enum Alteration::Kind;
    return (step.kind == AddLabel || step.kind == RenameLabel) && !step.column.type.spelling.empty();
}

}  // namespace

bool SqlTarget::is_pending(const Alteration& step, const Table& table) {
    using enum Alteration::Kind;
    const Column* const column = find_column(table, step.column.name);
    switch (step.kind) {
        case RenameTable: return !has_its_name(step);
        case AddColumn: return column == nullptr;
        // Where case is ignored, the old name can find the renamed column.
        case RenameColumn: return column != nullptr && column->name != step.to;
        case AllowNull:
            return column != nullptr && !column->nullable && std::ranges::count(table.key, column->name) == 0;
        case RequireValue: return column != nullptr && column->nullable && traits().enforces_types;
        case SetKey: {
            std::vector<std::string> key;
            for (const std::string& name : step.key) {
                const Column* const found = find_column(table, name);
                key.push_back(found != nullptr ? found->name : name);
            }
            return !same_columns(key, table.key);
        }
        case DropColumn:
        case AddLabel:
        case RenameLabel: return column != nullptr;
        default: return true;
    }
}

Need SqlTarget::needs(const Alteration& step) {
    const std::optional<TableFacts> facts = describe(step.table);
    if (facts ? !is_pending(step, facts->table) : !needs_no_table(step)) return Need::No;
    if (!is_decided_by_plan(step.kind)) return Need::Yes;
    const AlterPlan planned = plan(step, facts.value_or(TableFacts()));
    if (planned.statements.empty()) return Need::No;
    return planned.is_optional ? Need::Optional : Need::Yes;
}

void SqlTarget::alter(const Alteration& step) {
    const TableFacts facts = needs_no_table(step) ? describe(step.table).value_or(TableFacts()) : existing(step.table);
    for (const std::string& name : step.key) existing_column(facts.table, name);
    AlterPlan planned;
    try {
        planned = plan(step, facts);
    } catch (const Error& error) {
        Failure failure = error.failure();
        if (failure.fault != Fault::Row) throw;
        failure.fault = Fault::Fatal;
        failure.cause = fmt::format("cannot alter the table {}: {}", step.table, failure.cause);
        failure.advice = "make this change yourself, with a type that holds the value";
        throw Error(std::move(failure));
    }
    // With its keys switched off, a database can drop what they depend on.
    if (has_switched_) switch_to({});
    note_schema_change();
    try {
        for (const std::string& statement : planned.statements) change_schema(statement, Ddl::Migrate);
    } catch (const Error& error) {
        if (!planned.is_optional || error.failure().code != code::target || may_pass(error.failure())) throw;
    }
}

AlterPlan SqlTarget::standard_plan(const Alteration& step) {
    using enum Alteration::Kind;
    const std::string table = quote_table(step.table);
    const std::string column = dialect_.quote_name(step.column.name);
    switch (step.kind) {
        case DropTable: return {{"DROP TABLE " + table}};
        case DropColumn: return {{fmt::format("ALTER TABLE {} DROP COLUMN {}", table, column)}};
        case RequireValue: return {{fmt::format("ALTER TABLE {} ALTER COLUMN {} SET NOT NULL", table, column)}};
        case RenameColumn:
            check_name(step.to);
            return {
                {fmt::format("ALTER TABLE {} RENAME COLUMN {} TO {}", table, column, dialect_.quote_name(step.to))}};
        default: return {};
    }
}

AlterPlan SqlTarget::plan_to_add(const Alteration& step, const std::string& type, const std::string& constant) {
    check_name(step.column.name);
    return {{fmt::format("ALTER TABLE {} ADD COLUMN {} {}{}{}", quote_table(step.table),
                         dialect_.quote_name(step.column.name), type, constant.empty() ? "" : " DEFAULT ", constant)}};
}

}  // namespace rh::sql
