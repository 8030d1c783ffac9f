#include "state/trail/conflicts.hpp"

#include <array>

#include "model/row_json.hpp"
#include "model/types/conform.hpp"
#include "state/own_table.hpp"

namespace rh::state {

Table ConflictTable::definition() {
    return {.name = "rowhook_conflicts",
            .columns = {identity_column("id"), name_column("subscription"), text_column("table_name"),
                        text_column("target_table"), text_column("operation"), text_column("kind"),
                        text_column("winner"), text_column("position"), text_column("change_id"),
                        text_column("source_row"), text_column("target_row"), text_column("settled_at")},
            .key = {"id"}};
}

Row ConflictTable::row_for(const PipelineConfig& pipeline, const Call& call, ConflictKind kind, bool source_won,
                           Row current) {
    constexpr std::array<std::string_view, 3> kind_names = {"present", "missing", "differs"};
    const Change& change = *call.change;
    Arena& arena = *call.arena;
    const auto text = [&](std::string_view raw) { return storable(raw, arena); };
    return copy_row(
        std::array{Value(), text(pipeline.name), text(change.table->qualified_name()), text(call.target->name),
                   text(name_of(change.operation)), text(kind_names[static_cast<std::size_t>(kind)]),
                   text(source_won ? "source" : "target"), text(change.origin.position),
                   text(change_id(pipeline.source_id, change.origin)), text(row_as_json(*call.target, call.final)),
                   current.empty() ? Value::null() : text(row_as_json(*call.target, current)), now(arena)},
        arena);
}

}  // namespace rh::state
