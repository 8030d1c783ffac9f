#include "model/conversion/limits.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "model/conversion/array.hpp"
#include "model/conversion/bits.hpp"
#include "model/conversion/geometry.hpp"
#include "model/conversion/interval.hpp"
#include "model/types/conform.hpp"
#include "model/types/decimal.hpp"
#include "model/types/time.hpp"
#include "support/digits.hpp"
#include "support/text.hpp"
#include "support/utf8.hpp"

namespace rh {
namespace {

std::optional<std::string> read_amount(std::string_view text) {
    const bool is_negative = text.starts_with("-$") || (text.starts_with("($") && text.ends_with(')'));
    if (!is_negative && !text.starts_with('$')) return decimal::normalize(text);
    if (text.ends_with(')') && is_negative) text.remove_suffix(1);
    text.remove_prefix(is_negative ? 2 : 1);
    // Other locales with this sign have a comma for the point, so the commas must stand before groups of three.
    const std::size_t point = std::min(text.find('.'), text.size());
    std::string digits = is_negative ? "-" : "";
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] != ',' || at > point || (point - at) % 4 != 0) digits += text[at];
    }
    return text.size() - point == 3 ? decimal::normalize(digits) : std::nullopt;
}

/// Whether it has the sign of another currency, or other marks than `read_amount` knows.
bool is_foreign_amount(std::string_view text) {
    const bool has_sign = text.find_first_not_of("-+(),. 0123456789") != std::string_view::npos;
    return has_sign && std::ranges::any_of(text, is_digit) && !read_amount(text);
}

Value money_within(Value value, const Column& column, Arena& arena) {
    constexpr int cents = 2;
    const std::string_view text = value.as_string();
    // Only a server prints that, and no other type is converted into it.
    if (is_foreign_amount(text)) return value;
    const std::string amount = amount_of(value, column);
    if (decimal::is_special(amount)) refuse_value(column, value, "is no amount of money");
    if (!decimal::rescale(amount, cents) && !column.rounds)
        refuse_rounding(column, value, "has too many digits after the point");
    return text.find('$') != std::string_view::npos ? value : Value::text(arena.copy(decimal::round(amount, cents)));
}

Value unsigned_within(Value value, const Column& column, Arena& arena) {
    Column number = column;
    number.type = {.kind = TypeKind::Decimal, .precision = 20, .scale = 0};
    const Value digits = conform(value, number, arena);
    const auto whole = whole_number<std::uint64_t>(digits.as_string());
    if (!whole || (column.type.limit < 64 && *whole >> column.type.limit != 0))
        refuse_value(column, value, "is out of range");
    return digits;
}

Value zoned_time_within(Value value, const Column& column, Arena& arena) {
    constexpr int microseconds = 6;
    const std::string_view text = value.as_string();
    const std::string_view clock = text.substr(0, text.find_first_of("+-Z"));
    const bool has_offset = text.find_first_not_of("+-Z:0123456789", clock.size()) == std::string_view::npos;
    if (!time::canonical(clock, TypeKind::Time, arena) || !has_offset)
        refuse_value(column, value, "is not of this type, written as ISO 8601 writes it");
    const int places = column.type.limit == Type::unset ? microseconds : column.type.limit;
    if (time::places_of(text) <= places) return value;
    if (!column.rounds) refuse_rounding(column, value, "has too many digits in its fraction of a second");
    return Value::text(arena.copy(time::round(text, places)));
}

/// A catalog can show a character of four bytes as a question mark.
std::optional<std::size_t> place_of_label(std::string_view label, const std::vector<std::string>& labels) {
    std::string shown;
    for (std::string_view rest = label; !rest.empty();) {
        const std::size_t size = std::max<std::size_t>(character_size(rest), 1);
        shown += size == 4 ? "?" : rest.substr(0, size);
        rest.remove_prefix(size);
    }
    auto found = std::ranges::find(labels, label);
    if (found == labels.end()) found = std::ranges::find(labels, shown);
    return found == labels.end() ? std::nullopt : std::optional<std::size_t>(found - labels.begin());
}

/// A server keeps the labels of a set in the order of its type.
Value set_within(Value value, const Column& column, Arena& arena) {
    std::vector<std::pair<std::size_t, std::string_view>> chosen;
    const std::string_view text = value.as_string();
    for (std::size_t start = 0; !text.empty() && start <= text.size(); start += chosen.back().second.size() + 1) {
        const std::string_view label = text.substr(start, text.find(',', start) - start);
        const std::optional<std::size_t> place = place_of_label(label, column.type.labels);
        if (!place || std::ranges::count(chosen, std::pair(*place, label)) > 0)
            refuse_value(column, value, "is not a list of its labels");
        chosen.emplace_back(*place, label);
    }
    if (std::ranges::is_sorted(chosen)) return value;
    std::ranges::sort(chosen);
    std::string sorted;
    for (const auto& [place, label] : chosen) sorted.append(",").append(label);
    return Value::text(arena.copy(sorted.substr(1)));
}

/// A server reads `10` as the network 10.0.0.0/8.
void require_address(Value value, const Column& column) {
    const std::string address(value.as_string().substr(0, value.as_string().find('/')));
    std::array<unsigned char, sizeof(in6_addr)> bytes{};
    if (inet_pton(address.find(':') == std::string::npos ? AF_INET : AF_INET6, address.c_str(), bytes.data()) != 1)
        refuse_value(column, value, "is no IP address");
}

/// PostgreSQL prints a byte that is not ASCII in octal.
bool is_octal_byte(std::string_view text) {
    return text.size() == 4 && text[0] == '\\' && text.find_first_not_of("01234567", 1) == std::string_view::npos;
}

/// Whether the server would round or cut an element of this type.
bool limits_elements(const Type& element) {
    return has_limits(element) || element.is_time() || element.is_float() || element.length != Type::unset ||
           element.precision != Type::unset;
}

}  // namespace

bool has_limits(const Type& type) {
    if (!type.meaning) return false;
    switch (*type.meaning) {
        case Family::Text:
        case Family::Integer: return type.limit != Type::unset;
        case Family::Enum:
        case Family::Set: return !type.labels.empty();
        case Family::Array: return limits_elements(type.element.front());
        case Family::Money:
        case Family::Bits:
        case Family::TimeTz:
        case Family::Interval:
        case Family::Geometry:
        case Family::Point:
        case Family::Address: return true;
        default: return false;
    }
}

Value within_limits(Value value, const Column& column, Arena& arena) {
    switch (column.type.family()) {
        case Family::Money: return money_within(value, column, arena);
        case Family::Integer: return unsigned_within(value, column, arena);
        case Family::TimeTz: return zoned_time_within(value, column, arena);
        case Family::Array: return array_from_array(value, column.type, column, arena);
        case Family::Geometry:
        case Family::Point: return spatial_from(value, column.type, column, arena);
        case Family::Bits: require_bits(value, column); break;
        case Family::Interval: require_interval(value, column); break;
        case Family::Set: return set_within(value, column, arena);
        case Family::Enum:
            if (!place_of_label(value.as_string(), column.type.labels))
                refuse_value(column, value, "is none of its labels");
            break;
        case Family::Address: require_address(value, column); break;
        default:
            if (std::ssize(value.as_string()) > column.type.limit && !is_octal_byte(value.as_string()))
                refuse_value(column, value, fmt::format("is too long, at {} bytes", value.as_string().size()));
    }
    return value;
}

std::string amount_of(Value money, const Column& column) {
    std::optional<std::string> amount = read_amount(money.as_string());
    if (!amount) refuse_value(column, money, "is not an amount that is written as -$1,234.50 or as a number");
    return std::move(*amount);
}

}  // namespace rh
