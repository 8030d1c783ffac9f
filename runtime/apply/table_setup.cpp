#include "apply/table_setup.hpp"

#include <fmt/core.h>

#include "mapping/shape.hpp"
#include "support/log.hpp"

namespace rh {

void create_or_extend(Card& card, const Table& wanted, const std::optional<TableFacts>& existing) {
    if (!existing) {
        card.prepare_for_ddl();
        card.target().create_table(wanted);
        return;
    }
    for (Column column : wanted.columns) {
        if (find_as_target_does(existing->table, column.name, card.traits())) continue;
        // The rows that are there have no value for it.
        column.nullable = true;
        card.prepare_for_ddl();
        card.target().add_column(wanted.name, column);
        log::info(fmt::format("added the column {} to {}", column.name, wanted.name));
    }
}

void widen(Card& card, const std::string& table, const Column& column) {
    card.prepare_for_ddl();
    card.target().widen_column(table, column);
    log::info(fmt::format("widened the column {} of {} to {}", column.name, table, to_string(column.type)));
}

}  // namespace rh
