#pragma once

#include <charconv>
#include <utility>

#include "formats/values/raw_change.hpp"
#include "model/arena.hpp"

namespace rh {

/// A short cut past `read_value` for most values: integers and texts that plainly fit, which no format's habits touch.
/// False for all others.
inline bool read_plain(const RawField& field, const Type& type, Arena& arena, Value& value) {
    if (field.wire != nullptr && field.wire->form != WireType::Form::Plain) return false;
    if (field.cell == Cell::Number && type.is_integer()) {
        const std::string_view digits = field.value.as_string();
        std::int64_t number = 0;
        const std::from_chars_result read = std::from_chars(digits.begin(), digits.end(), number);
        const bool fits = type.kind == TypeKind::BigInt || std::in_range<std::int16_t>(number) ||
                          (type.kind == TypeKind::Integer && std::in_range<std::int32_t>(number));
        if (read.ec != std::errc() || read.ptr != digits.end() || !fits) return false;
        value = Value::integer(number);
        return true;
    }
    if (field.cell != Cell::String || !type.is_text() || (field.wire != nullptr && !field.wire->type.is_text()))
        return false;
    const std::string_view text = field.value.as_string();
    if (type.length != Type::unset && std::ssize(text) > type.length) return false;
    value = Value::text(arena.copy(text));
    return true;
}

}  // namespace rh
