#include "state/state.hpp"

#include <fmt/core.h>

#include <array>

#include "state/own_table.hpp"
#include "state/placements.hpp"
#include "support/error.hpp"

namespace rh::state {
namespace {

constexpr std::uint64_t format_version = 1;
constexpr std::string_view format_row = "format";

using StateRow = std::array<Value, 2>;

std::optional<std::uint64_t> read(TargetTable& table, std::string_view name, RowLock lock) {
    Arena arena;
    StateRow row;
    if (!table.find(StateRow{Value::text(name)}, row, arena, lock)) return std::nullopt;
    return number_of(row[1]);
}

/// True where it was missing.
bool add_if_missing(TargetTable& table, std::string_view name, std::uint64_t value) {
    if (read(table, name, RowLock::None)) return false;
    try {
        table.insert(StateRow{Value::text(name), number(value)});
    } catch (const Error& error) {
        if (error.failure().code != code::duplicate) throw;
        fail(Fault::Transient, code::restart, "another runtime was setting up the same target");
    }
    return true;
}

}  // namespace

Table State::definition() {
    return {.name = "rowhook_state", .columns = {name_column("name"), number_column("value")}, .key = {"name"}};
}

std::string State::generation_row(const std::string& subscription) {
    return "generation:" + subscription;
}

void State::check_version(Target& target) {
    const std::unique_ptr<TargetTable> table = open_if_present(target, definition());
    const std::uint64_t found = table ? read(*table, format_row, RowLock::None).value_or(0) : 0;
    if (found <= format_version) return;
    fail(Fault::Fatal, code::target,
         fmt::format("its rowhook_* tables are in format {}, and this release reads up to {}", found, format_version),
         "upgrade rowhook");
}

void State::create(Target& target, const std::string& subscription) {
    create_if_missing(target, definition());
    const std::unique_ptr<TargetTable> table = target.open_table(definition());
    add_if_missing(*table, format_row, format_version);
    const bool is_new = add_if_missing(*table, generation_row(subscription), 0);
    if (is_new && target.namespaces().has_schemas) add_if_missing(*table, Placements::first_row(subscription), 0);
}

State::State(Target& target, const std::string& subscription)
    : table_(target.open_table(definition())), row_name_(generation_row(subscription)) {}

std::uint64_t State::lock(RowLock mode) {
    return read(*table_, row_name_, mode).value_or(0);
}

void State::set_generation(std::uint64_t generation) {
    table_->update(StateRow{Value::text(row_name_)}, StateRow{Value(), number(generation)}, Reach::Key);
}

}  // namespace rh::state
