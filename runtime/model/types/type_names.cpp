// Reads and writes the names of types.
#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "model/types/type.hpp"
#include "support/digits.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

struct Spellings {
    TypeKind kind;
    std::string_view standard;  ///< Each between bars; the first is ours.
    std::string_view vendors;   ///< Those of MySQL, Oracle, SQL Server and Db2.
};

constexpr Spellings spellings[] = {
    {TypeKind::Boolean, "|boolean|bool|", ""},
    {TypeKind::SmallInt, "|smallint|int2|smallserial|", "|tinyint|year|"},
    {TypeKind::Integer, "|integer|int|int4|serial|", "|mediumint|"},
    {TypeKind::BigInt, "|bigint|int8|bigserial|", ""},
    {TypeKind::Real, "|real|float4|", "|binary_float|"},
    {TypeKind::Double, "|double|double precision|float8|float|", "|binary_double|"},
    {TypeKind::Decimal, "|decimal|numeric|dec|", "|fixed|number|"},
    {TypeKind::Char, "|char|character|bpchar|nchar|", "|national char|national character|graphic|"},
    {TypeKind::Varchar, "|varchar|character varying|char varying|",
     "|nvarchar|varchar2|nvarchar2|national varchar|national character varying|vargraphic|"},
    {TypeKind::Text, "|text|",
     "|string|tinytext|mediumtext|longtext|clob|nclob|dbclob|ntext|sysname|long varchar|long vargraphic|rowid|urowid|"},
    {TypeKind::Json, "|json|jsonb|", ""},
    {TypeKind::Uuid, "|uuid|", ""},
    {TypeKind::Binary, "|binary|bytea|",
     "|varbinary|bytes|blob|tinyblob|mediumblob|longblob|raw|long raw|long varbinary|image|rowversion|"},
    {TypeKind::Date, "|date|", ""},
    {TypeKind::Time, "|time|time without time zone|", ""},
    {TypeKind::Timestamp, "|timestamp|timestamp without time zone|", "|datetime|datetime2|"},
    {TypeKind::TimestampTz, "|timestamptz|timestamp with time zone|", "|timestamp with local time zone|"},
};

/// Vendors' names that stand for a type with arguments, or with other ones than they are given.
constexpr std::pair<std::string_view, std::string_view> synonyms[] = {
    {"smalldatetime", "timestamp(0)"}, {"smallmoney", "decimal(10,4)"}, {"decfloat", "decimal"}};

struct Meaning {
    Family family;
    std::string_view names;
    int limit = Type::unset;
};

/// Types that are carried as the source's text. SQL Server's keep that text, such as its upper case and its offsets.
constexpr Meaning meanings[] = {
    {Family::Bits, "|bit|\"bit\"|varbit|bit varying|"},
    {Family::Money, "|money|"},
    {Family::Text, "|citext|long|"},
    {Family::Text, "|name|", 63},
    {Family::Text, "|\"char\"|", 1},
    {Family::Integer, "|oid|xid|cid|", 32},
    {Family::Integer, "|xid8|", 64},
    {Family::Uuid, "|uniqueidentifier|"},
    {Family::TimeTz, "|timetz|time with time zone|"},
    {Family::TimestampTz, "|datetimeoffset|"},
    {Family::Enum, "|enum|"},
    {Family::Set, "|set|"},
    {Family::Point, "|point|"},
    {Family::Geometry,
     "|geometry|geography|linestring|multipoint|multilinestring|multipolygon|geometrycollection|geomcollection|"},
    {Family::Address, "|inet|cidr|inet4|inet6|"},
};

bool is_among(std::string_view names, const std::string& name) {
    return name.find('|') == std::string::npos && names.find("|" + name + "|") != std::string_view::npos;
}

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
    for (const std::string_view clause : {" character set ", " charset ", " collate "})
        written.name.erase(std::min(written.name.find(clause), written.name.size()));
    return written;
}

/// The labels of `enum('a','it''s')`.
std::vector<std::string> labels_in(std::string_view spelling) {
    std::vector<std::string> labels;
    char quote = 0;
    for (std::size_t i = 0; i < spelling.size(); ++i) {
        const char c = spelling[i];
        const bool has_next = i + 1 < spelling.size();
        if (quote == 0) {
            if (c != '\'' && c != '"') continue;
            quote = c;
            labels.emplace_back();
        } else if (has_next && c == '\\') {
            const char escaped = spelling[++i];
            labels.back() += escaped == 'n' ? '\n' : escaped == 'r' ? '\r' : escaped == '0' ? '\0' : escaped;
        } else if (has_next && c == quote && spelling[i + 1] == quote) {
            labels.back() += spelling[++i];
        } else if (c == quote) {
            quote = 0;
        } else {
            labels.back() += c;
        }
    }
    return labels;
}

std::optional<std::vector<int>> numbers_of(const Written& written) {
    std::vector<int> numbers;
    // Db2 sizes a large object as `2g`.
    if (!written.has_arguments || trim(written.arguments) == "max" || written.name.ends_with("lob")) return numbers;
    for (std::string_view rest = written.arguments;;) {
        const std::size_t comma = rest.find(',');
        std::string_view argument = trim(rest.substr(0, comma));
        // Oracle writes `number(*,2)` and `varchar2(20 char)`.
        if (argument == "*" && comma != std::string_view::npos) argument = "38";
        for (const std::string_view unit : {" byte", " char", " octets", " codeunits32"}) {
            if (argument.ends_with(unit)) argument.remove_suffix(unit.size());
        }
        const std::optional<std::int64_t> number = whole_number(argument);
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
        type.zeros = std::max(-scale, 0);
    } else if (type.is_time()) {
        if (type.kind == TypeKind::Date || numbers[0] > 9) return std::nullopt;
        type.precision = numbers[0];
    } else if (type.kind == TypeKind::Char || type.kind == TypeKind::Varchar || name.ends_with("binary") ||
               name == "raw") {
        type.length = numbers[0];
        type.is_fixed = name == "binary";
    }
    return type;
}

/// The number in the parentheses that end a name.
int last_argument(const Written& written) {
    const std::string_view last = std::string_view(written.arguments).substr(written.arguments.rfind('(') + 1);
    return std::max(whole_number<int>(trim(last)).value_or(Type::unset), Type::unset);
}

/// The name of an array's element; empty for any other type. PostgreSQL's catalog writes `_int4`.
std::string_view element_name(std::string_view spelling) {
    if (!spelling.ends_with("[]")) {
        const bool is_internal = spelling.starts_with('_') && !spelling.starts_with("__");
        return is_internal ? spelling.substr(1) : std::string_view();
    }
    while (spelling.ends_with("[]")) spelling = trim(spelling.substr(0, spelling.size() - 2));
    return spelling;
}

std::optional<Type> read_name(std::string_view text, bool knows_vendors) {
    text = trim(text);
    std::optional<Written> written = take_apart(lower(text));
    if (!written || written->name.empty()) return std::nullopt;
    if (knows_vendors) {
        for (const auto& [name, meant] : synonyms) {
            if (written->name == name) return read_name(meant, false);
        }
        if (written->name.ends_with(" for bit data"))
            written->name =
                written->name.starts_with("char") && !written->name.starts_with("character v") ? "binary" : "varbinary";
    }
    const auto* known = std::find_if(std::begin(spellings), std::end(spellings), [&](const Spellings& entry) {
        return is_among(entry.standard, written->name) || (knows_vendors && is_among(entry.vendors, written->name));
    });
    if (known == std::end(spellings)) return other_type(text);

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

}  // namespace

std::optional<Type> parse_type(std::string_view text) {
    return read_name(text, true);
}

std::optional<Type> parse_standard_type(std::string_view text) {
    return read_name(text, false);
}

Type other_type(std::string_view spelling) {
    Type type{.kind = TypeKind::Other, .spelling = std::string(spelling)};
    if (const std::string_view element = element_name(spelling); !element.empty()) {
        type.meaning = Family::Array;
        type.element.push_back(read_name(element, false).value_or(Type{.kind = TypeKind::Other}));
        return type;
    }
    const std::optional<Written> written = take_apart(lower(spelling));
    if (!written) return type;
    // An extension's type can be in any schema.
    const std::string own = written->name.substr(written->name.rfind('.') + 1);
    const std::string& name = is_among("|citext|geometry|geography|", own) ? own : written->name;
    if (name == "interval" || name.starts_with("interval ")) {
        type.meaning = Family::Interval;
        if (spelling.ends_with(')') && (name == "interval" || lower(spelling).find("second") != std::string::npos))
            type.limit = last_argument(*written);
    }
    for (const Meaning& meaning : meanings) {
        if (!is_among(meaning.names, name)) continue;
        type.meaning = meaning.family;
        type.limit = meaning.limit;
    }
    if (type.meaning == Family::Bits || type.meaning == Family::TimeTz) type.limit = last_argument(*written);
    type.is_fixed = name == "bit" && type.limit != Type::unset;
    if (type.meaning == Family::Enum || type.meaning == Family::Set) type.labels = labels_in(spelling);
    return type;
}

Type array_of(const Type& element) {
    if (element.family() == Family::Array) return element;
    return {
        .kind = TypeKind::Other, .spelling = to_string(element) + "[]", .meaning = Family::Array, .element = {element}};
}

std::string to_string(const Type& type) {
    if (!type.spelling.empty()) return type.spelling;
    if (type.kind == TypeKind::Other) return "text";
    const std::string_view names = spellings[static_cast<std::size_t>(type.kind)].standard.substr(1);
    const std::string_view name = names.substr(0, names.find('|'));
    if (type.scale != Type::unset) return fmt::format("{}({},{})", name, type.precision, type.scale);
    const int argument = std::max(type.length, type.precision);
    return argument == Type::unset ? std::string(name) : fmt::format("{}({})", name, argument);
}

}  // namespace rh
