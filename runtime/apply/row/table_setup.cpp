#include "apply/row/table_setup.hpp"

#include <fmt/core.h>

#include "mapping/target_mapping.hpp"
#include "support/log.hpp"

namespace rh {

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
        log::info(fmt::format("added the column {} to {}", column.name, wanted.name));
    }
}

void widen(TargetTransaction& target, const std::string& table, const Column& column) {
    target.prepare_for_ddl();
    target.connection().widen_column(table, column);
    log::info(fmt::format("widened the column {} of {} to {}", column.name, table, to_string(column.type)));
}

}  // namespace rh
