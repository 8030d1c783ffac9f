#pragma once

#include <string>
#include <string_view>

#include "model/arena.hpp"
#include "model/table.hpp"
#include "model/value.hpp"

namespace rh {

/// `value` in the canonical form of the column's type. Absent and NULL pass through. Text is read as SQL or ISO 8601
/// writes it. The result points into `value` where that is canonical already, and else into `arena`.
///
/// Nothing is cut, or rounded unless the column `rounds`: what does not fit throws the row failure RHDATA, which names
/// the column. A value that comes from a column of another type needs a `Converter` instead.
Value conform(Value value, const Column& column, Arena& arena);

/// As `conform`, for text that is known to be valid UTF-8.
Value conform_utf8(std::string_view text, const Column& column, Arena& arena);

/// Throws RHDATA: "column NAME (TYPE): the value <complaint>".
[[noreturn]] void refuse_value(const Column& column, Value value, std::string_view complaint, std::string advice = {});
/// The same for a value that `round` would let in.
[[noreturn]] void refuse_rounding(const Column& column, Value value, std::string_view complaint);

/// The canonical text of a value: booleans are 0 and 1, and binary is its bytes. Empty for absent and NULL.
std::string_view text_of(Value value, Arena& arena);
std::string text_of(Value value);

/// `value` with its text copied into `arena`.
inline Value copy_into(Arena& arena, Value value) {
    if (!value.is_string()) return value;
    const std::string_view kept = arena.copy(value.as_string());
    return value.kind() == Value::Kind::Text ? Value::text(kept) : Value::bytes(kept);
}

/// The same values in `arena`. Their text stays where it is.
inline MutableRow copy_row(Row row, Arena& arena) {
    if (row.empty()) return {};
    auto* const copy = reinterpret_cast<Value*>(arena.allocate(row.size_bytes()));
    return {copy, std::uninitialized_copy(row.begin(), row.end(), copy)};
}

/// The same values in `arena`, for a row whose text will not last.
inline MutableRow copy_row_with_text(Row row, Arena& arena) {
    const MutableRow copy = copy_row(row, arena);
    for (Value& value : copy) value = copy_into(arena, value);
    return copy;
}

/// Below, at or above 0 as `a` sorts before, with or after `b`, both of `type`. NULL is lowest.
int compare(Value a, Value b, const Type& type);

}  // namespace rh
