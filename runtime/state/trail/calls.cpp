#include "state/trail/calls.hpp"

#include <array>

#include "state/own_table.hpp"

namespace rh::state {
namespace {

using CallRow = std::array<Value, 4>;

Table definition() {
    return {.name = "rowhook_calls",
            .columns = {name_column("map"),
                        name_column("caller"),
                        name_column("call_id"),
                        {"follow_ups", {.kind = TypeKind::Binary}}},
            .key = {"map", "call_id"}};
}

}  // namespace

void CallTable::create(Target& target) {
    create_if_missing(target, definition());
}

CallTable::CallTable(Target& target, std::string pipeline)
    : table_(open_if_present(target, definition())), pipeline_(std::move(pipeline)) {}

std::optional<std::string> CallTable::find(const std::string& call_id) {
    Arena arena;
    CallRow row;
    const CallRow match = {Value::text(pipeline_), Value(), Value::text(call_id)};
    if (!table_->find(match, row, arena, RowLock::None)) return std::nullopt;
    return string_of(row.back());
}

void CallTable::add(const std::string& call_id, const std::string& caller, const std::string& follow_ups) {
    table_->insert(
        CallRow{Value::text(pipeline_), Value::text(caller), Value::text(call_id), Value::bytes(follow_ups)});
}

void CallTable::remove(const std::string& call_id) {
    table_->remove(CallRow{Value::text(pipeline_), Value(), Value::text(call_id)}, Reach::Key);
}

void CallTable::forget(const std::string& caller) {
    if (table_) table_->remove(CallRow{Value::text(pipeline_), Value::text(caller)}, Reach::All);
}

}  // namespace rh::state
