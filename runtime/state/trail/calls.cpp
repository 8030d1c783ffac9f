#include "state/trail/calls.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "state/own_table.hpp"
#include "support/codec.hpp"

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

/// The cause is the first line of the column `follow_ups`: `@SEQUENCE LOAD POSITION PART`, with the part in hex.
std::string stored_text(const StoredCall& call) {
    if (!call.cause) return call.follow_ups;
    return fmt::format("@{} {} {} {}\n{}", call.cause->sequence, call.cause->is_of_load ? 1 : 0, call.cause->position,
                       to_hex(call.cause->part), call.follow_ups);
}

StoredCall call_of(Row row) {
    StoredCall call{string_of(row[2]), string_of(row[1]), std::nullopt, string_of(row[3])};
    const std::size_t line_size = call.follow_ups.find('\n');
    if (!call.follow_ups.starts_with('@') || line_size == std::string::npos) return call;
    const std::string line = call.follow_ups.substr(0, line_size);
    call.follow_ups.erase(0, line_size + 1);
    std::array<std::uint64_t, 3> numbers{};
    const char* next = line.data() + 1;
    const char* const end = line.data() + line.size();
    for (std::uint64_t& each : numbers) {
        const auto read = std::from_chars(next, end, each);
        if (read.ec != std::errc{} || read.ptr == end) return call;
        next = read.ptr + 1;
    }
    if (std::optional<std::string> its_part = from_hex(std::string_view(next, end)))
        call.cause = {std::move(*its_part), numbers[0], numbers[1] != 0, numbers[2]};
    return call;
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
    return call_of(row).follow_ups;
}

std::vector<StoredCall> CallTable::page(const std::string& caller, const std::string& after_id, std::uint64_t limit) {
    std::vector<StoredCall> calls;
    if (!table_) return calls;
    table_->scan(CallRow{Value::text(pipeline_), Value::text(caller)},
                 {2, after_id.empty() ? Value() : Value::text(after_id), limit},
                 [&](Row row) { calls.push_back(call_of(row)); });
    return calls;
}

void CallTable::add(const StoredCall& call) {
    const std::string text = stored_text(call);
    table_->insert(CallRow{Value::text(pipeline_), Value::text(call.caller), Value::text(call.id), Value::bytes(text)});
}

void CallTable::update(const StoredCall& call) {
    const std::string text = stored_text(call);
    table_->update(CallRow{Value::text(pipeline_), Value(), Value::text(call.id)},
                   CallRow{Value(), Value(), Value(), Value::bytes(text)}, Reach::Key);
}

void CallTable::remove(const std::string& call_id) {
    table_->remove(CallRow{Value::text(pipeline_), Value(), Value::text(call_id)}, Reach::Key);
}

void CallTable::forget(const std::string& caller) {
    if (table_) table_->remove(CallRow{Value::text(pipeline_), Value::text(caller)}, Reach::All);
}

}  // namespace rh::state
