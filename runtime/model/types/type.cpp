#include "model/types/type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "support/digits.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

struct Spellings {
    TypeKind kind;
    std::string_view names;  ///< Each between bars; the first is ours.
};

constexpr Spellings spellings[] = {
    {TypeKind::Boolean, "|boolean|bool|"},
    {TypeKind::SmallInt, "|smallint|int2|tinyint|smallserial|year|"},
    {TypeKind::Integer, "|integer|int|int4|mediumint|serial|"},
    {TypeKind::BigInt, "|bigint|int8|bigserial|"},
    {TypeKind::Real, "|real|float4|"},
    {TypeKind::Double, "|double|double precision|float8|float|"},
    {TypeKind::Decimal, "|decimal|numeric|dec|fixed|number|"},
    {TypeKind::Char, "|char|character|bpchar|nchar|"},
    {TypeKind::Varchar, "|varchar|character varying|char varying|nvarchar|varchar2|nvarchar2|"},
    {TypeKind::Text, "|text|string|tinytext|mediumtext|longtext|clob|"},
    {TypeKind::Json, "|json|jsonb|"},
    {TypeKind::Uuid, "|uuid|"},
    {TypeKind::Binary, "|binary|varbinary|bytea|bytes|blob|tinyblob|mediumblob|longblob|"},
    {TypeKind::Date, "|date|"},
    {TypeKind::Time, "|time|time without time zone|"},
    {TypeKind::Timestamp, "|timestamp|timestamp without time zone|datetime|datetime2|"},
    {TypeKind::TimestampTz, "|timestamptz|timestamp with time zone|"},
};

/// A type as it is written, taken apart.
struct Written {
    std::string name;
    std::string arguments;
    bool has_arguments = false;
    bool is_unsigned = false;
};

std::optional<Written> take_apart(std::string text) {
    Written written;
    if (const std::size_t open = text.find('('); open != std::string::npos) {
        const std::size_t close = text.rfind(')');
        if (close == std::string::npos || close < open) return std::nullopt;
        written.has_arguments = true;
        written.arguments = text.substr(open + 1, close - open - 1);
        text.replace(open, close - open + 1, " ");
    }
    for (std::string_view rest = trim(text); !rest.empty();) {
        const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
        rest = trim(rest.substr(word.size()));
        if (word == "unsigned" || word == "zerofill") {
            written.is_unsigned = true;
        } else if (word != "signed") {
            written.name.append(written.name.empty() ? "" : " ").append(word);
        }
    }
    return written;
}

std::optional<std::vector<int>> numbers_of(const Written& written) {
    std::vector<int> numbers;
    if (!written.has_arguments || trim(written.arguments) == "max") return numbers;
    for (std::string_view rest = written.arguments;;) {
        const std::size_t comma = rest.find(',');
        const std::optional<std::int64_t> number = whole_number(trim(rest.substr(0, comma)));
        if (!number || !std::in_range<int>(*number)) return std::nullopt;
        numbers.push_back(static_cast<int>(*number));
        if (comma == std::string_view::npos) return numbers;
        rest.remove_prefix(comma + 1);
    }
}

Type unsigned_integer(const Type& type, std::string_view name) {
    if (type.kind == TypeKind::BigInt) return {.kind = TypeKind::Decimal, .precision = 20, .scale = 0};
    if (name == "tinyint" || name == "mediumint" || name == "year") return type;
    return {.kind = type.kind == TypeKind::SmallInt ? TypeKind::Integer : TypeKind::BigInt};
}

std::optional<Type> with_arguments(Type type, const std::vector<int>& numbers, std::string_view name) {
    // PostgreSQL's numeric(1000,-1000) has the most digits before the point. Widening keeps within both bounds.
    constexpr int widest_scale = 1000;
    constexpr int most_whole_digits = 2000;
    const bool takes_two = type.kind == TypeKind::Decimal || type.is_float();
    if (numbers.size() > (takes_two ? 2U : 1U) || numbers[0] < 0) return std::nullopt;
    if (type.kind == TypeKind::Decimal) {
        const int scale = numbers.size() == 2 ? numbers[1] : 0;
        if (numbers[0] == 0 || scale > widest_scale || scale < -widest_scale) return std::nullopt;
        if (numbers[0] > most_whole_digits + scale) return std::nullopt;
        // A negative scale counts zeros before the point.
        type.precision = numbers[0] - std::min(scale, 0);
        type.scale = std::max(scale, 0);
    } else if (type.is_time()) {
        if (type.kind == TypeKind::Date || numbers[0] > 9) return std::nullopt;
        type.precision = numbers[0];
    } else if (type.kind == TypeKind::Char || type.kind == TypeKind::Varchar || name.ends_with("binary")) {
        type.length = numbers[0];
    }
    return type;
}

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

}  // namespace

std::optional<Type> parse_type(std::string_view text) {
    text = trim(text);
    const std::optional<Written> written = take_apart(lower(text));
    if (!written || written->name.empty()) return std::nullopt;
    const std::string barred = "|" + written->name + "|";
    const auto* known = std::find_if(std::begin(spellings), std::end(spellings), [&](const Spellings& entry) {
        return entry.names.find(barred) != std::string_view::npos;
    });
    if (known == std::end(spellings) || written->name.find('|') != std::string::npos) {
        return Type{.kind = TypeKind::Other, .spelling = std::string(text)};
    }

    Type type{.kind = known->kind};
    if (written->name == "jsonb") type.spelling = "jsonb";
    const std::optional<std::vector<int>> numbers = numbers_of(*written);
    if (!numbers) return std::nullopt;
    if (type.is_integer() && written->is_unsigned) return unsigned_integer(type, written->name);
    if (!numbers->empty()) return with_arguments(type, *numbers, written->name);
    // With no length there is no width to pad to.
    if (type.kind == TypeKind::Char || type.kind == TypeKind::Varchar) type.kind = TypeKind::Text;
    return type;
}

std::string to_string(const Type& type) {
    if (!type.spelling.empty()) return type.spelling;
    if (type.kind == TypeKind::Other) return "text";
    const std::string_view names = spellings[static_cast<std::size_t>(type.kind)].names.substr(1);
    const std::string_view name = names.substr(0, names.find('|'));
    if (type.scale != Type::unset) return fmt::format("{}({},{})", name, type.precision, type.scale);
    const int argument = std::max(type.length, type.precision);
    return argument == Type::unset ? std::string(name) : fmt::format("{}({})", name, argument);
}

bool holds(const Type& wide, const Type& narrow) {
    if (wide == narrow) return true;
    if (wide.kind == TypeKind::Text || wide.kind == TypeKind::Other) return narrow.kind != TypeKind::Binary;
    if (wide.is_text()) return narrow.is_text() && covers(wide.length, narrow.length);
    if (wide.is_integer()) return narrow.kind <= wide.kind;
    if (wide.kind == TypeKind::Decimal && is_exact_number(narrow)) {
        if (wide.precision == Type::unset) return true;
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
