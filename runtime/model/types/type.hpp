#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rh {

enum class TypeKind : std::uint8_t {
    Boolean,
    SmallInt,
    Integer,
    BigInt,
    Real,
    Double,
    Decimal,
    Char,
    Varchar,
    Text,
    Json,
    Uuid,
    Binary,
    Date,
    Time,
    Timestamp,
    TimestampTz,
    Other,  ///< Carried as text, as the source wrote it.
};

struct Type {
    static constexpr int unset = -1;

    TypeKind kind = TypeKind::Text;
    int length = unset;     ///< Characters of char and varchar; bytes of binary.
    int precision = unset;  ///< Digits of a decimal; digits in the fraction of a time.
    int scale = unset;      ///< Set together with a decimal's precision.
    std::string spelling;   ///< The source's name for an Other type; `jsonb` for that kind of Json.

    bool operator==(const Type&) const = default;

    [[nodiscard]] bool is_integer() const { return kind >= TypeKind::SmallInt && kind <= TypeKind::BigInt; }
    [[nodiscard]] bool is_float() const { return kind == TypeKind::Real || kind == TypeKind::Double; }
    [[nodiscard]] bool is_number() const { return kind >= TypeKind::SmallInt && kind <= TypeKind::Decimal; }
    [[nodiscard]] bool is_text() const { return kind >= TypeKind::Char && kind <= TypeKind::Text; }
    [[nodiscard]] bool is_time() const { return kind >= TypeKind::Date && kind <= TypeKind::TimestampTz; }
};

/// Reads the common SQL spellings: `int4`, `character varying(60)`, `datetime(3)`, `bigint unsigned`. A name that it
/// does not know is Other. Nothing for a known name with wrong arguments, such as `decimal(2,x)`.
std::optional<Type> parse_type(std::string_view text);

/// The spelling that `parse_type` reads back as the same type.
std::string to_string(const Type& type);

/// Whether every value of `narrow` is also, unchanged, a value of `wide`.
bool holds(const Type& wide, const Type& narrow);

/// The narrowest type that holds both; text where nothing else does.
Type widened(const Type& a, const Type& b);

}  // namespace rh
