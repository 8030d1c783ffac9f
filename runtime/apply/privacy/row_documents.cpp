#include "apply/privacy/row_documents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "state/trail/conflicts.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

/// A clear has no values, and the refresh that is being judged has just made one.
std::optional<RowDocuments> documents_in(const std::string& table, const std::string& column, const std::string& name,
                                         Target& target) {
    const std::optional<TableFacts> facts = target.describe(table);
    if (!facts || !facts->table.find(column) || !facts->table.find("operation")) return std::nullopt;
    const std::unique_ptr<TargetTable> rows = target.open_table(
        {.name = table, .columns = {{column, {.kind = TypeKind::Text}}, {"operation", {.kind = TypeKind::Text}}}});
    if (rows->count(std::array{Value::text(name), Value()}) ==
        rows->count(std::array{Value::text(name), Value::text("clear")}))
        return std::nullopt;
    return RowDocuments{table, fmt::format("{} = {}", column, enquote(name, '\''))};
}

}  // namespace

std::optional<RowDocuments> row_documents_of(const std::string& name, const TableRule& rule, Target& target) {
    for (const ExitConfig& exit : rule.exits) {
        if (exit.stock != "outbox") continue;
        const auto table = std::ranges::find(exit.params.items, "table", &Param::key);
        if (auto found =
                documents_in(table != exit.params.items.end() ? table->text : "outbox", "table_name", name, target))
            return found;
    }
    return documents_in(state::ConflictTable::definition().name, "target_table", name, target);
}

}  // namespace rh
