#include "state/errors.hpp"

#include <algorithm>
#include <array>

#include "ports/as_stored.hpp"
#include "state/own_table.hpp"

namespace rh::state {
namespace {

/// Those up to `new_key` are all that the claims need, so they can be read without the changes themselves.
enum Field {
    id,
    subscription,
    is_open,
    table_hash,
    key_shape,
    old_key,
    new_key,
    unit,
    table_name,
    target_table,
    operation,
    position,
    code,
    message,
    state,
    failed_at,
    payload,
    field_count
};
using StoredRow = std::array<Value, field_count>;

constexpr std::array<std::string_view, 4> state_names = {"held", "waiting", "replayed", "discarded"};

Table definition() {
    return {.name = ErrorTable::name,
            .columns = {identity_column("id"),
                        name_column("subscription"),
                        number_column("is_open"),
                        number_column("table_hash"),
                        number_column("key_shape"),
                        number_column("old_key"),
                        number_column("new_key"),
                        number_column("unit"),
                        text_column("table_name"),
                        text_column("target_table"),
                        text_column("operation"),
                        text_column("position"),
                        text_column("code"),
                        text_column("message"),
                        name_column("state"),
                        text_column("failed_at"),
                        {"payload", {.kind = TypeKind::Binary}}},
            .key = {"id"}};
}

/// From the four columns that start at `table_hash`.
HeldKey claim_at(const Value* first) {
    return {number_of(first[0]), number_of(first[1]), number_of(first[2]), number_of(first[3])};
}

ErrorRow error_of(Row row) {
    const auto* named = std::find(state_names.begin(), state_names.end(), row[state].as_string());
    return {
        .id = number_of(row[id]),
        .table_name = string_of(row[table_name]),
        .target_table = string_of(row[target_table]),
        .operation = string_of(row[operation]),
        .position = string_of(row[position]),
        .code = string_of(row[code]),
        .message = string_of(row[message]),
        .state = named == state_names.end() ? ErrorState::Held : static_cast<ErrorState>(named - state_names.begin()),
        .failed_at = string_of(row[failed_at]),
        .unit = number_of(row[unit]),
        .held_key = claim_at(&row[table_hash]),
        .payload = string_of(row[payload])};
}

StoredRow outcome_of(const ErrorRow& row, Arena& arena) {
    StoredRow values;
    values[is_open] = number(row.is_open() ? 1 : 0);
    values[code] = storable(row.code, arena);
    values[message] = storable(row.message, arena);
    values[state] = Value::text(name_of(row.state));
    return values;
}

}  // namespace

std::string_view name_of(ErrorState state) {
    return state_names[static_cast<std::size_t>(state)];
}

void ErrorTable::create(Target& target) {
    if (!create_if_missing(target, definition())) return;
    // It has the claims too, which every start reads.
    target.create_index(name, {"subscription", "is_open", "id", "table_hash", "key_shape", "old_key", "new_key"});
}

ErrorTable::ErrorTable(Target& target, std::string subscription)
    : target_(target), table_(open_if_present(target, definition())), subscription_(std::move(subscription)) {}

void ErrorTable::add(const ErrorRow& row) {
    Arena arena;
    StoredRow values = outcome_of(row, arena);
    values[subscription] = Value::text(subscription_);
    values[table_hash] = number(row.held_key.table);
    values[key_shape] = number(row.held_key.shape);
    values[old_key] = number(row.held_key.old_key);
    values[new_key] = number(row.held_key.new_key);
    values[unit] = number(row.unit);
    values[table_name] = storable(row.table_name, arena);
    values[target_table] = storable(row.target_table, arena);
    values[operation] = storable(row.operation, arena);
    values[position] = storable(row.position, arena);
    values[failed_at] = now(arena);
    values[payload] = Value::bytes(row.payload);
    table_->insert(values);
}

void ErrorTable::update(const ErrorRow& row) {
    Arena arena;
    StoredRow values = outcome_of(row, arena);
    if (!row.is_open()) {
        values[payload] = Value::null();
        values[old_key] = values[new_key] = number(0);
    }
    table_->update(StoredRow{number(row.id)}, values, Reach::Key);
}

std::vector<ErrorRow> ErrorTable::page(std::uint64_t after, std::uint64_t limit, bool open_only) {
    std::vector<ErrorRow> rows;
    if (!table_) return rows;
    const StoredRow match = {Value(), Value::text(subscription_), open_only ? number(1) : Value()};
    table_->scan(match, {id, number(after), limit}, [&](Row row) { rows.push_back(error_of(row)); });
    return rows;
}

std::optional<ErrorRow> ErrorTable::find(std::uint64_t wanted) {
    Arena arena;
    StoredRow row;
    if (!table_ || !table_->find(StoredRow{number(wanted), Value::text(subscription_)}, row, arena, RowLock::None))
        return std::nullopt;
    return error_of(row);
}

std::uint64_t ErrorTable::count(ErrorState wanted) {
    StoredRow match = {Value(), Value::text(subscription_), number(ErrorRow{.state = wanted}.is_open() ? 1 : 0)};
    match[state] = Value::text(name_of(wanted));
    return table_ ? table_->count(match) : 0;
}

void ErrorTable::scan_held_keys(const std::function<void(const HeldKey&)>& take) {
    if (!table_) return;
    Table narrow = definition();
    narrow.columns.resize(new_key + 1);
    narrow.columns.erase(narrow.columns.begin() + id);
    narrow.key.clear();
    const std::array<Value, new_key> match = {Value::text(subscription_), number(1)};
    target_.open_table(narrow)->scan(match, as_stored,
                                     [&](Row row) { take(claim_at(&row[table_hash - subscription])); });
}

std::unique_ptr<TargetTable> ErrorTable::open_up_to(std::size_t last_column) {
    Table narrow = definition();
    narrow.columns.resize(last_column + 1);
    return target_.open_table(narrow);
}

void ErrorTable::scan_positions(const std::function<void(std::string_view)>& take) {
    if (!table_) return;
    const std::array<Value, position + 1> match = {Value(), Value::text(subscription_), number(1)};
    open_up_to(position)->scan(match, {id}, [&](Row row) { take(string_of(row[position])); });
}

std::set<std::uint64_t> ErrorTable::open_units(std::uint64_t after) {
    std::set<std::uint64_t> units;
    if (!table_) return units;
    const std::array<Value, unit + 1> match = {Value(), Value::text(subscription_), number(1)};
    open_up_to(unit)->scan(match, {id, number(after)}, [&](Row row) { units.insert(number_of(row[unit])); });
    units.erase(0);
    return units;
}

}  // namespace rh::state
