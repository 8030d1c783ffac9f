#include "store/stops.hpp"

#include <array>

#include "store/own_table.hpp"

namespace rh::store {
namespace {

enum Field { subscription, change_id, table_name, target_table, position, code, message, hold, field_count };
using StopRow = std::array<Value, field_count>;

Table definition() {
    return {.name = "rowhook_stops",
            .columns = {name_column("subscription"), text_column("change_id"), text_column("table_name"),
                        text_column("target_table"), text_column("position"), text_column("code"),
                        text_column("message"), number_column("hold")},
            .key = {"subscription"}};
}

}  // namespace

void StopTable::create(Target& target) {
    create_if_missing(target, definition());
}

StopTable::StopTable(Target& target, std::string subscription)
    : table_(open_if_present(target, definition())), subscription_(std::move(subscription)) {}

std::optional<Stop> StopTable::load() {
    Arena arena;
    StopRow row;
    if (!table_ || !table_->find(StopRow{Value::text(subscription_)}, row, arena, RowLock::None)) return std::nullopt;
    return Stop{string_of(row[change_id]), string_of(row[table_name]), string_of(row[target_table]),
                string_of(row[position]),  string_of(row[code]),       string_of(row[message]),
                number_of(row[hold]) != 0};
}

void StopTable::save(const Stop& stop) {
    Arena arena;
    const auto text = [&](const std::string& raw) { return Value::text(arena.copy(storable(raw))); };
    forget();
    table_->insert(StopRow{Value::text(subscription_), text(stop.change_id), text(stop.table_name),
                           text(stop.target_table), text(stop.position), text(stop.code), text(stop.message),
                           number(stop.hold ? 1 : 0)});
}

void StopTable::forget() {
    if (table_) table_->remove(StopRow{Value::text(subscription_)}, Reach::Key);
}

}  // namespace rh::store
