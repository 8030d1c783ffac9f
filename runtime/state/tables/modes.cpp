#include "state/tables/modes.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "state/own_table.hpp"

namespace rh::state {
namespace {

enum Field { subscription, names_hash, source_table, target_table, mode, reason, field_count };
using ModeRow = std::array<Value, field_count>;

Table definition() {
    return {.name = "rowhook_modes",
            .columns = {name_column("subscription"), number_column("names_hash"), text_column("source_table"),
                        text_column("target_table"), text_column("mode"), text_column("reason")},
            .key = {"subscription", "names_hash"}};
}

Value hash_of(const TableMode& table) {
    const std::string names = table.source + '\0' + table.target;
    return number(XXH3_64bits(names.data(), names.size()));
}

}  // namespace

void ModeTable::create(Target& target) {
    create_if_missing(target, definition());
}

ModeTable::ModeTable(Target& target, std::string name)
    : table_(open_if_present(target, definition())), subscription_(std::move(name)) {}

std::vector<TableMode> ModeTable::load() {
    std::vector<TableMode> tables;
    if (!table_) return tables;
    table_->scan(ModeRow{Value::text(subscription_)}, {}, [&](Row row) {
        tables.push_back(
            {string_of(row[source_table]), string_of(row[target_table]), string_of(row[mode]), string_of(row[reason])});
    });
    std::sort(tables.begin(), tables.end(), [](const TableMode& a, const TableMode& b) {
        return std::tie(a.source, a.target) < std::tie(b.source, b.target);
    });
    return tables;
}

void ModeTable::save(const TableMode& table) {
    Arena arena;
    const auto text = [&](const std::string& raw) { return storable(raw, arena); };
    remove(table);
    table_->insert(ModeRow{Value::text(subscription_), hash_of(table), text(table.source), text(table.target),
                           text(table.mode), text(table.reason)});
}

void ModeTable::remove(const TableMode& table) {
    table_->remove(ModeRow{Value::text(subscription_), hash_of(table)}, Reach::Key);
}

void ModeTable::forget() {
    if (table_) table_->remove(ModeRow{Value::text(subscription_)}, Reach::All);
}

}  // namespace rh::state
