#include "load/clearing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "support/error.hpp"

namespace rh {

bool has_rows(Target& target, Table table) {
    if (table.columns.empty()) return false;
    table.columns.resize(1);
    table.key.clear();
    const std::array<Value, 1> any{};
    std::array<Value, 1> found;
    Arena arena;
    try {
        return target.open_table(table)->find(any, found, arena, RowLock::None);
    } catch (const Error& error) {
        // A row that cannot be read is a row all the same.
        if (error.failure().fault != Fault::Row) throw;
        return true;
    }
}

std::optional<std::string> first_with_rows(Target& target, std::span<const std::string> tables) {
    for (const std::string& name : tables) {
        if (const std::optional<TableFacts> facts = target.describe(name); facts && has_rows(target, facts->table))
            return name;
    }
    return std::nullopt;
}

void require_safe_clear(Target& target, const FilledTable& cleared, std::span<const FilledTable> filled,
                        const std::string& place) {
    const std::optional<TableFacts> facts = target.describe(cleared.target);
    if (!facts || !facts->is_referenced) return;
    for (const std::string& child : target.children_bound_to(cleared.target)) {
        if (child == target.identify(cleared.target)) continue;
        const auto listed = std::find_if(filled.begin(), filled.end(), [&](const FilledTable& table) {
            return target.identify(table.target) == child;
        });
        const bool is_listed = listed != filled.end();
        if (is_listed ? listed->is_reloaded : !has_rows(target, target.describe(child).value_or(TableFacts()).table))
            continue;
        fail_usage(place, fmt::format("{} has a foreign key to {}, which its load would clear", child, cleared.target),
                   is_listed ? fmt::format("load both with `rowhook refresh CONFIG --table {} --table {}`",
                                           cleared.source, listed->source)
                             : fmt::format("refresh both together, empty {}, or set `triggers: skip` on the target to "
                                           "leave its rows as they are",
                                           child));
    }
}

}  // namespace rh
