#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "apply/privacy/handling.hpp"
#include "exit_test/export/export_parts.hpp"
#include "model/types/conform.hpp"
#include "support/text.hpp"

namespace rh::exit_test {
namespace {

/// Text keeps its length, which is what most failures are about. With `is_other` it differs from the usual one.
Value stand_in_for(Value value, const Column& column, bool is_other, Arena& arena) {
    const Type& type = column.type;
    const char digit = is_other ? '1' : '0';
    std::string text(1, digit);
    if (type.is_text() || type.kind == TypeKind::Binary || type.kind == TypeKind::Other) {
        const auto counts = [&](char byte) { return type.kind == TypeKind::Binary || (byte & 0xC0) != 0x80; };
        text.assign(static_cast<std::size_t>(std::ranges::count_if(value.as_string(), counts)), is_other ? 'y' : 'x');
        return type.kind == TypeKind::Binary ? Value::bytes(arena.copy(text)) : Value::text(arena.copy(text));
    }
    if (type.kind == TypeKind::Decimal) text = "0";
    if (type.kind == TypeKind::Uuid) text.assign(32, digit);
    if (type.is_time()) text = type.kind == TypeKind::Time ? "00:00:0" + text : "1970-01-1" + text;
    return conform(Value::text(arena.copy(text)), column, arena);
}

}  // namespace

Change without_hidden_values(Change change, ChangeApplier& applier, Arena& arena) {
    Catalog& catalog = applier.catalog();
    const SourceTable& table = *change.table;
    const std::vector<ImageMapper::Copy>& copies = applier.table_for(table).plan().images->copies();
    std::vector<const SourceTable*> takers = catalog.tables_taking(table.schema, table.name);
    takers.push_back(&table);
    const MutableRow before = copy_row(change.before, arena);
    const MutableRow after = copy_row(change.after, arena);
    for (const SourceTable* taker : takers) {
        const TableRule& rule = catalog.pipeline().tables[taker->rule];
        if (const auto exit = std::ranges::find_if(rule.exits, may_hide_values); exit != rule.exits.end()) {
            fail_usage(exit->place,
                       fmt::format("the exit {} may hide values of {}, and the case would hold them", exit->name,
                                   table.qualified_name()),
                       "pass --log-values to accept that, or give the exit `protects: false` if it hides nothing");
        }
        const std::vector<std::string> hidden = hidden_names(rule);
        for (std::size_t at = 0; at < table.columns.size(); ++at) {
            const Column& column = table.columns[at];
            const auto is_it = [&](const std::string& name) {
                return column.is_called(name) || equal_ignoring_case(column.name, name);
            };
            const bool is_left_out = std::ranges::count(copies, at, &ImageMapper::Copy::from) == 0;
            if (std::ranges::none_of(hidden, is_it) && !(is_left_out && awaits_word(rule, column.name))) continue;
            const bool has_old = !before.empty() && before[at].has_value();
            if (has_old) before[at] = stand_in_for(change.before[at], column, false, arena);
            if (!after.empty() && after[at].has_value())
                after[at] =
                    stand_in_for(change.after[at], column, has_old && change.before[at] != change.after[at], arena);
        }
    }
    change.before = before;
    change.after = after;
    return change;
}

}  // namespace rh::exit_test
