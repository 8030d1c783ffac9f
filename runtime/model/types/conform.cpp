#include "model/types/conform.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/types/decimal.hpp"
#include "model/types/time.hpp"
#include "support/codec.hpp"
#include "support/digits.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/utf8.hpp"

namespace rh {
namespace {

[[noreturn]] void refuse(const Column& column, std::string_view text, std::string_view complaint) {
    refuse_value(column, Value::text(text), complaint);
}

/// Refuses a value with more digits than its column keeps, unless that rounds.
void require_rounding(const Column& column, std::string_view text, std::string_view complaint) {
    if (!column.rounds) refuse_rounding(column, Value::text(text), complaint);
}

/// MySQL's boolean is a `tinyint`, and can hold any.
[[gnu::cold]] void require_tinyint(std::int64_t number, const Column& column) {
    if (column.type.meaning != Family::Integer || !std::in_range<std::int8_t>(number))
        refuse_value(column, Value::integer(number), "is out of range");
}

Value checked_integer(std::int64_t number, const Column& column) {
    const TypeKind kind = column.type.kind;
    const bool fits = kind == TypeKind::BigInt || (kind == TypeKind::Integer && std::in_range<std::int32_t>(number)) ||
                      (kind == TypeKind::SmallInt && std::in_range<std::int16_t>(number)) || number == 0 || number == 1;
    if (!fits) require_tinyint(number, column);
    return Value::integer(number);
}

Value integer_from_any_spelling(std::string_view text, const Column& column) {
    const std::optional<std::string> normalized = decimal::normalize(text);
    if (!normalized) refuse(column, text, "is not a number");
    if (decimal::is_special(*normalized)) refuse(column, text, "is not a whole number");
    if (!decimal::rescale(*normalized, 0)) require_rounding(column, text, "is not a whole number");
    const auto number = whole_number<std::int64_t>(decimal::round(*normalized, 0));
    if (!number) refuse(column, text, "is out of range");
    return checked_integer(*number, column);
}

Value integer_from(std::string_view text, const Column& column) {
    const std::optional<std::int64_t> number = whole_number(text);
    return number ? checked_integer(*number, column) : integer_from_any_spelling(text, column);
}

Value boolean_from(std::string_view text, const Column& column) {
    for (const std::string_view word : {"1", "true", "t", "yes", "y", "on"}) {
        if (equal_ignoring_case(text, word)) return Value::integer(1);
    }
    for (const std::string_view word : {"0", "false", "f", "no", "n", "off"}) {
        if (equal_ignoring_case(text, word)) return Value::integer(0);
    }
    if (column.type.meaning == Family::Integer) return integer_from(text, column);
    refuse(column, text, "is neither true nor false");
}

/// The digits of a number without its sign, point, exponent and outer zeros.
std::string significant_digits(std::string_view text) {
    std::string digits;
    for (const char c : text.substr(0, text.find_first_of("eE"))) {
        if (is_digit(c) && (c != '0' || !digits.empty())) digits += c;
    }
    return digits.erase(digits.find_last_not_of('0') + 1);
}

/// Whether `text` is a way to print `number`, and not another number that merely rounds to it.
template <class Float>
bool spells(std::string_view text, Float number) {
    if (std::isnormal(number) && text.size() <= std::numeric_limits<Float>::digits10) return true;
    const std::string digits = significant_digits(text);
    if (number == 0 || !std::isfinite(number)) return digits.empty();
    if (digits == significant_digits(fmt::format("{}", number))) return true;
    if (digits == significant_digits(fmt::format("{:.{}e}", number, digits.size() - 1))) return true;
    // Java prints some numbers with a last digit that is neither the shortest nor the nearest.
    return digits.size() <= std::numeric_limits<Float>::max_digits10 && text.find('E') != std::string_view::npos;
}

template <class Float>
std::optional<Float> parse_float(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    Float number = 0;
    const auto read = fast_float::from_chars(text.data(), text.data() + text.size(), number);
    if (read.ec == std::errc::invalid_argument || read.ptr != text.data() + text.size()) return std::nullopt;
    return number;
}

void require_nearest_float(std::string_view text, double nearest, const Column& column) {
    if (!std::isfinite(nearest)) refuse(column, text, "is out of range");
    require_rounding(column, text, "would be rounded");
}

Value special_float(std::string_view text, const Column& column) {
    const std::optional<std::string> word = decimal::normalize(text);
    if (!word || !decimal::is_special(*word)) refuse(column, text, "is not a number");
    return Value::real(*parse_float<double>(*word));
}

Value float_from(std::string_view text, const Column& column) {
    const std::optional<double> wide = parse_float<double>(text);
    if (!wide) return special_float(text, column);
    if (column.type.kind == TypeKind::Double) {
        if (!spells(text, *wide)) require_nearest_float(text, *wide, column);
        return Value::real(*wide);
    }
    const float narrow = *parse_float<float>(text);
    if (!spells(text, narrow) && !(static_cast<double>(narrow) == *wide && spells(text, *wide))) {
        require_nearest_float(text, narrow, column);
    }
    // A source that widens 3.14 to 3.140000104904175 and one that does not must give the same value.
    return Value::real(*parse_float<double>(fmt::format("{}", narrow)));
}

/// Whether `text` is plain digits with the type's scale, no zero in front and no sign on zero.
bool is_canonical_decimal(std::string_view text, int scale) {
    const bool negative = text.starts_with('-');
    if (negative) text.remove_prefix(1);
    const char* const point = after_digits(text.begin(), text.end());
    if (point == text.begin() || (text[0] == '0' && (negative || point != text.begin() + 1))) return false;
    if (point == text.end()) return scale <= 0;
    const auto places = text.end() - point - 1;
    return *point == '.' && places > 0 && (scale == Type::unset || places == scale) &&
           after_digits(point + 1, text.end()) == text.end();
}

std::string_view at_scale(std::string_view text, const Column& column, Arena& arena) {
    const Type& type = column.type;
    const std::optional<std::string> normalized = decimal::normalize(text);
    if (!normalized) refuse(column, text, "is not a number");
    if (type.scale == Type::unset) return arena.copy(*normalized);
    const std::optional<std::string> exact = decimal::rescale(*normalized, type.scale);
    if (exact && type.zeros == 0) return arena.copy(*exact);
    const std::string rounded = decimal::round(*normalized, type.scale - type.zeros);
    if (rounded != exact)
        require_rounding(column, text,
                         exact ? "would be rounded before the point" : "has too many digits after the point");
    return arena.copy(rounded);
}

Value decimal_from(std::string_view text, const Column& column, Arena& arena) {
    const Type& type = column.type;
    const bool is_canonical = is_canonical_decimal(text, type.scale) && type.zeros == 0;
    const std::string_view digits = is_canonical ? text : at_scale(text, column, arena);
    if (type.precision != Type::unset && std::ssize(digits) > type.precision) {
        const std::string_view used = digits.substr(std::min(digits.find_first_not_of("-0."), digits.size()));
        if (std::count_if(used.begin(), used.end(), is_digit) > type.precision) {
            refuse(column, text, "has too many digits before the point");
        }
    }
    return Value::text(digits);
}

Value uuid_from(std::string_view text, const Column& column, Arena& arena) {
    std::string hex = lower(text);
    std::erase(hex, '-');
    if (hex.size() != 32 || !from_hex(hex)) refuse(column, text, "is not a UUID");
    for (const std::size_t place : {8, 13, 18, 23}) hex.insert(place, 1, '-');
    return Value::text(hex == text ? text : arena.copy(hex));
}

[[gnu::cold]] Value rounded_time(std::string_view canonical, const Column& column, Arena& arena) {
    require_rounding(column, canonical, "has too many digits in its fraction of a second");
    return Value::text(time::canonical(time::round(canonical, column.type.precision), column.type.kind, arena).value());
}

Value time_from(std::string_view text, const Column& column, Arena& arena) {
    const std::optional<std::string_view> canonical = time::canonical(text, column.type.kind, arena);
    if (!canonical) refuse(column, text, "is not of this type, written as ISO 8601 writes it");
    if (column.type.precision == Type::unset) return Value::text(*canonical);
    if (const std::size_t point = canonical->find('.'); point != std::string_view::npos) {
        const auto* const fraction = canonical->begin() + point + 1;
        const auto places = after_digits(fraction, canonical->end()) - fraction;
        if (places > column.type.precision) return rounded_time(*canonical, column, arena);
    }
    return Value::text(*canonical);
}

Value binary_from(std::string_view bytes, const Column& column) {
    if (column.type.length != Type::unset && std::ssize(bytes) > column.type.length) {
        refuse_value(column, Value::bytes(bytes), fmt::format("is too long, at {} bytes", bytes.size()));
    }
    return Value::bytes(bytes);
}

Value text_from(std::string_view text, const Column& column) {
    const int length = column.type.length;
    if (length != Type::unset && std::ssize(text) > length && std::cmp_greater(count_characters(text), length)) {
        refuse(column, text, fmt::format("is too long, at {} characters", count_characters(text)));
    }
    return Value::text(text);
}

template <class T>
int order(T a, T b) {
    return a < b ? -1 : static_cast<int>(b < a);
}

}  // namespace

// The readers are kept out of line, or every value would pay for the stack of the largest.
Value conform_utf8(std::string_view text, const Column& column, Arena& arena) {
    switch (column.type.kind) {
        case TypeKind::Boolean: return boolean_from(text, column);
        case TypeKind::SmallInt:
        case TypeKind::Integer:
        case TypeKind::BigInt: return integer_from(text, column);
        case TypeKind::Real:
        case TypeKind::Double: return float_from(text, column);
        case TypeKind::Decimal: return decimal_from(text, column, arena);
        case TypeKind::Uuid: return uuid_from(text, column, arena);
        case TypeKind::Binary: return binary_from(text, column);
        case TypeKind::Date:
        case TypeKind::Time:
        case TypeKind::Timestamp:
        case TypeKind::TimestampTz: return time_from(text, column, arena);
        default: return text_from(text, column);
    }
}

Value conform(Value value, const Column& column, Arena& arena) {
    const TypeKind kind = column.type.kind;
    if (!value.has_value()) return value;
    if (value.is_string()) {
        if (kind != TypeKind::Binary && !is_utf8(value.as_string())) refuse_value(column, value, "is not UTF-8");
        return conform_utf8(value.as_string(), column, arena);
    }
    if (value.kind() == Value::Kind::Integer && kind <= TypeKind::BigInt)
        return checked_integer(value.as_integer(), column);
    if (value.kind() == Value::Kind::Real && kind == TypeKind::Double) return value;
    if (kind == TypeKind::Binary) refuse_value(column, value, "is a number, not bytes");
    return conform_utf8(text_of(value, arena), column, arena);
}

void refuse_value(const Column& column, Value value, std::string_view complaint, std::string advice) {
    constexpr std::size_t most_shown = 200;
    const std::string text = text_of(value);
    throw Error({.fault = Fault::Row,
                 .code = code::data,
                 .cause = fmt::format("column {} ({}): the value {}", column.name, to_string(column.type), complaint),
                 .advice = advice.empty() ? "mend the value or the column's type" : std::move(advice),
                 .values = column.name + "=" + printable(cut_at_character(text, most_shown))});
}

void refuse_rounding(const Column& column, Value value, std::string_view complaint) {
    refuse_value(
        column, value, complaint,
        fmt::format("give the column more digits, or allow this with `round: [{}]` on the table", column.name));
}

std::string text_of(Value value) {
    if (value.is_string()) return std::string(value.as_string());
    if (value.kind() == Value::Kind::Integer) return std::to_string(value.as_integer());
    if (value.kind() != Value::Kind::Real) return {};
    if (std::isnan(value.as_real())) return "NaN";
    if (std::isinf(value.as_real())) return value.as_real() < 0 ? "-Infinity" : "Infinity";
    return fmt::format("{}", value.as_real());
}

std::string_view text_of(Value value, Arena& arena) {
    if (value.is_string()) return value.as_string();
    if (value.kind() == Value::Kind::Integer) return decimal::from_units(value.as_integer(), 0, arena);
    return arena.copy(text_of(value));
}

int compare(Value a, Value b, const Type& type) {
    if (!a.has_value() || !b.has_value()) return order(a.has_value(), b.has_value());
    if (a.kind() == Value::Kind::Integer) return order(a.as_integer(), b.as_integer());
    if (a.kind() == Value::Kind::Real) {
        const int nans = order(std::isnan(a.as_real()), std::isnan(b.as_real()));
        return nans != 0 ? nans : order(a.as_real(), b.as_real());
    }
    if (type.kind == TypeKind::Decimal) return decimal::compare(a.as_string(), b.as_string());
    if (type.is_time()) return time::compare(a.as_string(), b.as_string(), type.kind);
    return a.as_string().compare(b.as_string());
}

}  // namespace rh
