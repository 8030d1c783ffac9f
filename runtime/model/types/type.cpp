#include "model/types/type.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace rh {
namespace {

int whole_digits(const Type& type) {
    if (type.kind == TypeKind::Decimal) return type.precision - type.scale;
    if (type.kind == TypeKind::SmallInt) return 5;
    return type.kind == TypeKind::Integer ? 10 : 19;
}

bool covers(int wide, int narrow) {
    return wide == Type::unset || (narrow != Type::unset && wide >= narrow);
}

bool is_exact_number(const Type& type) {
    return type.is_integer() || type.kind == TypeKind::Decimal;
}

/// With no schema, since that depends on each server's search path, and no arguments.
std::string_view bare_name(const Type& type) {
    const std::string_view name = std::string_view(type.spelling).substr(0, type.spelling.find('('));
    return name.substr(name.rfind('.') + 1);
}

std::string_view arguments_of(const Type& type) {
    return std::string_view(type.spelling).substr(std::min(type.spelling.find('('), type.spelling.size()));
}

bool other_holds(const Type& wide, const Type& narrow) {
    const Family family = wide.family();
    if (family == Family::Text && wide.limit == Type::unset) return narrow.kind != TypeKind::Binary;
    if (narrow.kind != TypeKind::Other || narrow.family() != family) return false;
    switch (family) {
        case Family::Array: return holds(wide.element.front(), narrow.element.front());
        case Family::Bits:
            return wide.is_fixed ? narrow.is_fixed && wide.limit == narrow.limit : covers(wide.limit, narrow.limit);
        case Family::Text:
        case Family::Integer:
        case Family::TimeTz: return covers(wide.limit, narrow.limit);
        case Family::Interval:
            return equal_ignoring_case(wide.spelling, "interval") ||
                   equal_ignoring_case(wide.spelling, narrow.spelling);
        case Family::Enum:
        case Family::Set:
            return std::ranges::all_of(
                narrow.labels, [&](const std::string& label) { return std::ranges::count(wide.labels, label) > 0; });
        default:
            return have_one_name(wide, narrow) &&
                   (arguments_of(wide).empty() || equal_ignoring_case(arguments_of(wide), arguments_of(narrow)));
    }
}

}  // namespace

Family Type::family() const {
    if (meaning) return *meaning;
    switch (kind) {
        case TypeKind::Boolean: return Family::Boolean;
        case TypeKind::SmallInt:
        case TypeKind::Integer:
        case TypeKind::BigInt: return Family::Integer;
        case TypeKind::Real:
        case TypeKind::Double: return Family::Float;
        case TypeKind::Decimal: return Family::Decimal;
        case TypeKind::Json: return Family::Json;
        case TypeKind::Uuid: return Family::Uuid;
        case TypeKind::Binary: return Family::Binary;
        case TypeKind::Date: return Family::Date;
        case TypeKind::Time: return Family::Time;
        case TypeKind::Timestamp: return Family::Timestamp;
        case TypeKind::TimestampTz: return Family::TimestampTz;
        case TypeKind::Other: return spelling.empty() ? Family::Text : Family::Other;
        default: return Family::Text;
    }
}

Type as_a_server_keeps(Type type) {
    constexpr int microseconds = 6;
    const bool has_clock = type.is_time() && type.kind != TypeKind::Date;
    if (has_clock && (type.precision == Type::unset || type.precision > microseconds)) type.precision = microseconds;
    return type;
}

bool have_one_name(const Type& a, const Type& b) {
    return equal_ignoring_case(bare_name(a), bare_name(b));
}

bool holds(const Type& wide, const Type& narrow) {
    if (wide == narrow) return true;
    if (wide.kind == TypeKind::Other) return other_holds(wide, narrow);
    if (wide.kind == TypeKind::Text) return narrow.kind != TypeKind::Binary;
    if (wide.kind == TypeKind::Boolean) return narrow.kind == TypeKind::Boolean && !narrow.meaning;
    if (wide.is_text()) return narrow.is_text() && covers(wide.length, narrow.length);
    if (wide.is_integer()) return narrow.kind <= wide.kind;
    if (wide.kind == TypeKind::Decimal && is_exact_number(narrow)) {
        if (wide.precision == Type::unset) return true;
        if (wide.zeros > narrow.zeros) return false;
        if (narrow.kind == TypeKind::Decimal && !covers(wide.scale, narrow.scale)) return false;
        return whole_digits(wide) >= whole_digits(narrow);
    }
    if (wide.kind == TypeKind::Double) return narrow.kind <= TypeKind::Integer || narrow.is_float();
    if (wide.kind == TypeKind::Timestamp && narrow.kind == TypeKind::Date) return true;
    return wide.kind == narrow.kind && covers(wide.length, narrow.length) && covers(wide.precision, narrow.precision);
}

Type widened(const Type& a, const Type& b) {
    if (holds(a, b)) return a;
    if (holds(b, a)) return b;
    if (a.kind == TypeKind::Binary || b.kind == TypeKind::Binary) return {.kind = TypeKind::Binary};
    if (a.family() == Family::Bits && b.family() == Family::Bits) return other_type("varbit");
    if (is_exact_number(a) && is_exact_number(b)) {
        const int scale = std::max({a.scale, b.scale, 0});
        const int precision = std::max(whole_digits(a), whole_digits(b)) + scale;
        return {.kind = TypeKind::Decimal, .precision = precision, .scale = scale};
    }
    if (a.is_number() && b.is_number()) {
        const Type as_double{.kind = TypeKind::Double};
        return holds(as_double, a) && holds(as_double, b) ? as_double : Type{.kind = TypeKind::Decimal};
    }
    return {.kind = TypeKind::Text};
}

}  // namespace rh
