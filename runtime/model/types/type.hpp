#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rh {

/// How the values of a type are held. This is what exits are told.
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

/// What the values of a type mean. The table of conversions goes by it.
enum class Family : std::uint8_t {
    Boolean,
    Integer,
    Float,
    Decimal,
    Money,
    Text,
    Json,
    Uuid,
    Binary,
    Bits,
    Date,
    Time,
    TimeTz,
    Timestamp,
    TimestampTz,
    Interval,
    Array,
    Enum,
    Set,
    Geometry,
    Point,
    Address,
    Other,  ///< Known only by its name.
};

struct Type {
    static constexpr int unset = -1;

    TypeKind kind = TypeKind::Text;
    int length = unset;     ///< Characters of char and varchar; bytes of binary.
    int precision = unset;  ///< Digits of a decimal; digits in the fraction of a time.
    int scale = unset;      ///< Set together with a decimal's precision.
    std::string spelling;   ///< The source's name for an Other type; `jsonb` for that kind of Json.

    /// Set where the kind does not tell the family: on Other types, on a boolean that is really a `tinyint`, on text
    /// that must be JSON, and on the bytes of a geometry.
    std::optional<Family> meaning;
    bool is_fixed = false;  ///< Each value of a binary or a bit string has the full length.
    /// Of an Other type: the bits of a bit string or an unsigned number, the bytes of a text, or the digits in the
    /// fraction of a second.
    int limit = unset;
    int zeros = 0;                    ///< That end each value of a decimal with a negative scale.
    std::vector<std::string> labels;  ///< Of an enum or a set.
    std::vector<Type> element;        ///< An array has one.

    bool operator==(const Type&) const = default;

    [[nodiscard]] Family family() const;

    [[nodiscard]] bool is_integer() const { return kind >= TypeKind::SmallInt && kind <= TypeKind::BigInt; }
    [[nodiscard]] bool is_float() const { return kind == TypeKind::Real || kind == TypeKind::Double; }
    [[nodiscard]] bool is_number() const { return kind >= TypeKind::SmallInt && kind <= TypeKind::Decimal; }
    [[nodiscard]] bool is_text() const { return kind >= TypeKind::Char && kind <= TypeKind::Text; }
    [[nodiscard]] bool is_time() const { return kind >= TypeKind::Date && kind <= TypeKind::TimestampTz; }
};

/// Reads the spellings of PostgreSQL, MySQL, Oracle, SQL Server and Db2: `int4`, `character varying(60)`,
/// `datetime(3)`, `raw(16)`. A name that it does not know is Other. Nothing for a known name with wrong arguments, as
/// `decimal(2,x)`.
std::optional<Type> parse_type(std::string_view text);
/// Knows only our own spellings and PostgreSQL's, where a user's type can be called `image` or `year`.
std::optional<Type> parse_standard_type(std::string_view text);
/// The Other type of this name, with what the name tells of it. With no name it stands for a type that is not known.
Type other_type(std::string_view spelling);
Type array_of(const Type& element);

/// A spelling that `parse_standard_type` reads back as a type with the same values or more.
std::string to_string(const Type& type);

/// The same type, with no more digits in the fraction of a second than the six that servers keep.
Type as_a_server_keeps(Type type);

/// Whether two Other types differ at most in their schema and their arguments.
bool have_one_name(const Type& a, const Type& b);

/// Whether every value of `narrow` is also, unchanged, a value of `wide`.
bool holds(const Type& wide, const Type& narrow);

/// The narrowest type that holds both; text where nothing else does.
Type widened(const Type& a, const Type& b);

}  // namespace rh
