#include "model/conversion/bits.hpp"

#include <fmt/core.h>

#include <string>

#include "model/types/conform.hpp"
#include "model/types/decimal.hpp"
#include "support/digits.hpp"

namespace rh {
namespace {

std::string_view bits_in(Value value, const Column& column) {
    const std::string_view bits = value.as_string();
    if (bits.find_first_not_of("01") != std::string_view::npos) refuse_value(column, value, "is no string of 0 and 1");
    return bits;
}

/// Big-endian, with zeros in front to fill the first byte.
std::string packed(std::string_view bits) {
    std::string bytes((bits.size() + 7) / 8, '\0');
    for (std::size_t place = 0; place < bits.size(); ++place) {
        char& byte = bytes[bytes.size() - 1 - place / 8];
        if (bits[bits.size() - 1 - place] == '1') byte = static_cast<char>(byte | 1 << place % 8);
    }
    return bytes;
}

}  // namespace

Value bits_from_number(Value value, const Type& /*from*/, const Column& to, Arena& arena) {
    const std::optional<std::string> digits = decimal::normalize(text_of(value));
    const auto number = whole_number<std::uint64_t>(digits ? decimal::rescale(*digits, 0).value_or("") : "");
    if (!number) refuse_value(to, value, "is not the number of a bit field");
    return Value::text(arena.copy(fmt::format("{:0{}b}", *number, to.type.is_fixed ? to.type.limit : 1)));
}

Value number_from_bits(Value value, const Type& /*from*/, const Column& to, Arena& arena) {
    const std::string bytes = '\0' + packed(bits_in(value, to));
    if (value.as_string().empty() || bytes.size() > decimal::most_bytes) refuse_value(to, value, "is no number");
    return conform_utf8(decimal::from_twos_complement(bytes, 0, arena), to, arena);
}

Value bytes_from_bits(Value value, const Type& /*from*/, const Column& to, Arena& arena) {
    return conform(Value::bytes(arena.copy(packed(bits_in(value, to)))), to, arena);
}

void require_bits(Value value, const Column& column) {
    const auto count = std::ssize(bits_in(value, column));
    const Type& type = column.type;
    if (type.limit != Type::unset && (type.is_fixed ? count != type.limit : count > type.limit))
        refuse_value(column, value, fmt::format("has {} bits", count));
}

}  // namespace rh
