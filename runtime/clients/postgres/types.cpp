#include "clients/postgres/types.hpp"

#include <algorithm>

#include "model/types/conform.hpp"
#include "support/codec.hpp"

namespace rh::postgres {
namespace {

/// The server adds the size of a length word to the modifiers of text and numeric types.
constexpr int modifier_offset = 4;
constexpr int longest_varchar = 10'485'760;

Type numeric_type(int modifier) {
    if (modifier < modifier_offset) return {TypeKind::Decimal};
    const int packed = modifier - modifier_offset;
    const int scale = ((packed & 0x7ff) ^ 0x400) - 0x400;
    return {.kind = TypeKind::Decimal,
            .precision = (packed >> 16) - std::min(scale, 0),
            .scale = std::max(scale, 0),
            .zeros = std::max(-scale, 0)};
}

Type text_type(TypeKind kind, int modifier) {
    return modifier < modifier_offset ? Type{TypeKind::Text} : Type{kind, modifier - modifier_offset};
}

}  // namespace

Type type_of(Oid oid, int modifier, std::string_view name) {
    switch (oid) {
        case 16: return {TypeKind::Boolean};
        case 17: return {TypeKind::Binary};
        case 20: return {TypeKind::BigInt};
        case 21: return {TypeKind::SmallInt};
        case 23: return {TypeKind::Integer};
        case 25: return {TypeKind::Text};
        case 114: return {TypeKind::Json};
        case 700: return {TypeKind::Real};
        case 701: return {TypeKind::Double};
        case 1042: return text_type(TypeKind::Char, modifier);
        case 1043: return text_type(TypeKind::Varchar, modifier);
        case 1082: return {TypeKind::Date};
        case 1083: return {.kind = TypeKind::Time, .precision = modifier};
        case 1114: return {.kind = TypeKind::Timestamp, .precision = modifier};
        case 1184: return {.kind = TypeKind::TimestampTz, .precision = modifier};
        case 1700: return numeric_type(modifier);
        case 2950: return {TypeKind::Uuid};
        case 3802: return {.kind = TypeKind::Json, .spelling = "jsonb"};
        // A result has no names of types, and these would pass for numbers or be refused as such.
        case 790: return other_type("money");
        case 1560:
        case 1562: return other_type(name.empty() ? "varbit" : name);
        default: return other_type(name);
    }
}

std::string declare(const Type& type) {
    if (type.kind == TypeKind::Double) return "double precision";
    if (type.kind == TypeKind::Binary) return "bytea";
    if (type.kind == TypeKind::Other) return "text";
    if (type.is_text() && (type.length < 1 || type.length > longest_varchar)) return "text";
    if (type.kind == TypeKind::Decimal && (type.precision > 1000 || type.scale > type.precision)) return "numeric";
    Type declared = type;
    if (type.is_time()) declared.precision = std::min(type.precision, 6);
    return to_string(declared);
}

Value decode(std::string_view text, const Column& column, Arena& arena) {
    if (column.type.kind != TypeKind::Binary) return conform_utf8(text, column, arena);
    const std::optional<std::string> bytes = text.starts_with("\\x") ? from_hex(text.substr(2)) : std::nullopt;
    if (!bytes) refuse_value(column, Value::text(text), "is not bytea in hex");
    return conform(Value::bytes(arena.copy(*bytes)), column, arena);
}

}  // namespace rh::postgres
