#include "store/calls.hpp"

#include <array>

#include "store/own_table.hpp"

namespace rh::store {
namespace {

using CallRow = std::array<Value, 3>;

Table definition() {
    return {.name = "rowhook_calls",
            .columns = {name_column("map"), name_column("caller"), name_column("call_id")},
            .key = {"map", "caller", "call_id"}};
}

}  // namespace

void CallTable::create(Target& target) {
    create_if_missing(target, definition());
}

CallTable::CallTable(Target& target, std::string map, std::string caller)
    : table_(open_if_present(target, definition())), map_(std::move(map)), caller_(std::move(caller)) {}

bool CallTable::has(const std::string& call_id) {
    return table_->count(CallRow{Value::text(map_), Value::text(caller_), Value::text(call_id)}) > 0;
}

void CallTable::add(const std::string& call_id) {
    table_->insert(CallRow{Value::text(map_), Value::text(caller_), Value::text(call_id)});
}

void CallTable::forget() {
    if (table_) table_->remove(CallRow{Value::text(map_), Value::text(caller_)}, Reach::All);
}

}  // namespace rh::store
