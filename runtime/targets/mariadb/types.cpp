#include "targets/mariadb/types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/types/conform.hpp"
#include "model/types/decimal.hpp"
#include "model/types/time.hpp"
#include "support/text.hpp"
#include "support/utf8.hpp"
#include "targets/mariadb/dialect.hpp"
#include "targets/mariadb/mysql/native_json.hpp"
#include "targets/sql/fit.hpp"

namespace rh::mariadb {
namespace {

constexpr std::string_view comment_prefix = "rowhook:";
constexpr unsigned binary_charset = 63;
/// An InnoDB key has 3072 bytes, and a character takes up to four.
constexpr int key_characters = 760;
/// Longer columns are kept outside the row, whose size is limited.
constexpr int longest_inline = 255;

const Type unsigned_bigint{.kind = TypeKind::Decimal, .precision = 20, .scale = 0};

bool is_spatial(const CatalogColumn& catalog) {
    const std::string& name = catalog.data_type;
    return name == "point" || name == "polygon" || other_type(name).family() == Family::Geometry;
}

/// The type that the server enforces.
Type stored_type(const CatalogColumn& catalog) {
    if (catalog.data_type == "bit") return catalog.column_type == "bit(64)" ? unsigned_bigint : Type{TypeKind::BigInt};
    if (catalog.data_type == "float") return {TypeKind::Real};
    if (catalog.data_type == "json") return {.kind = TypeKind::Json, .spelling = "jsonb"};
    if (is_spatial(catalog)) return {.kind = TypeKind::Binary, .meaning = Family::Geometry};
    Type type = parse_type(catalog.column_type).value_or(other_type(catalog.column_type));
    if (catalog.is_json) type.meaning = Family::Json;
    if (catalog.data_type == "timestamp") type.kind = TypeKind::TimestampTz;
    if (type.is_time() && type.kind != TypeKind::Date) type.precision = std::max(type.precision, 0);
    return type;
}

std::string with_comment(const std::string& sql, const Type& type) {
    return type.kind == TypeKind::Other ? sql : fmt::format("{} COMMENT '{}{}'", sql, comment_prefix, to_string(type));
}

bool is_exact(const std::string& collation) {
    return collation.ends_with("_nopad_bin") || collation == exact_collation(Flavor::Mysql);
}

std::string declare_string(const Type& type, std::size_t key_columns, Flavor flavor, int longest = longest_inline) {
    const bool is_binary = type.kind == TypeKind::Binary;
    int length = type.kind == TypeKind::Uuid ? 36 : type.length;
    if (key_columns > 0) {
        const int room = key_characters / static_cast<int>(key_columns);
        if (length == Type::unset || length > room) length = room;
    } else if (length > longest) {
        length = Type::unset;
    }
    // CHAR would lose trailing blanks, and BINARY would gain zeros.
    std::string sql = length == Type::unset ? (is_binary ? "LONGBLOB" : "LONGTEXT")
                                            : fmt::format("{}({})", is_binary ? "VARBINARY" : "VARCHAR", length);
    if (!is_binary) sql += " CHARACTER SET utf8mb4 COLLATE " + exact_collation(flavor);
    const bool reads_back =
        length == type.length && (is_binary || type.kind == TypeKind::Varchar || type.kind == TypeKind::Text);
    return reads_back ? sql : with_comment(sql, type);
}

[[noreturn]] void refuse_special(const Column& column, Value value) {
    refuse_value(column, value, "is outside what the server can hold, such as NaN, infinity or a year BC",
                 "store the column as text, or replace the value in an exit");
}

sql::Adapter float_adapter(const Column& stored, const CatalogColumn& catalog, bool rounds) {
    const int scale = catalog.scale.empty() ? Type::unset : std::stoi(catalog.scale);
    return [stored, scale, rounds](Value value, Arena& arena) {
        if (!std::isfinite(value.as_real())) refuse_special(stored, value);
        if (scale != Type::unset && !decimal::rescale(decimal::normalize(text_of(value)).value(), scale)) {
            if (!rounds) refuse_rounding(stored, value, "has too many digits after the point");
            value =
                conform(Value::text(decimal::round(decimal::normalize(text_of(value)).value(), scale)), stored, arena);
        }
        // The server widens a FLOAT to compare it.
        return stored.type.kind == TypeKind::Real ? Value::real(static_cast<float>(value.as_real())) : value;
    };
}

sql::Adapter time_adapter(const Column& stored) {
    return [stored](Value value, Arena& /*arena*/) {
        std::string_view text = value.as_string();
        if (stored.type.kind != TypeKind::Time && (text.find('-') != 4 || text.ends_with("BC")))
            refuse_special(stored, value);
        if (text.ends_with("+00:00")) text.remove_suffix(6);
        return Value::text(text);
    };
}

/// The server changes these values with no error.
sql::Adapter string_adapter(const Column& stored, const Column& given, const CatalogColumn& catalog) {
    const std::size_t most = std::stoull(catalog.most_bytes);
    const bool pads = catalog.data_type == "binary";
    const bool trims = catalog.data_type == "char" && given.type.kind != TypeKind::Char;
    const bool counts_utf8 = catalog.collation.empty() || catalog.collation.starts_with("utf8");
    return [=](Value value, Arena& /*arena*/) {
        const std::string_view text = value.as_string();
        if (counts_utf8 && text.size() > most)
            refuse_value(stored, value, fmt::format("is too long, at {} bytes", text.size()));
        if (pads && text.size() < most)
            refuse_value(stored, value, "would be padded with zeros", "declare it VARBINARY");
        if (trims && text.ends_with(' '))
            refuse_value(stored, value, "would lose its trailing blanks", "declare it VARCHAR");
        return value;
    };
}

std::function<bool(Value)> sure_integers(const std::string& data_type, bool is_unsigned) {
    constexpr std::pair<std::string_view, int> sizes[] = {
        {"tinyint", 8}, {"smallint", 16}, {"mediumint", 24}, {"int", 32}, {"bigint", 64}};
    for (const auto& size : sizes) {
        if (size.first != data_type) continue;
        const auto most = static_cast<std::int64_t>(UINT64_MAX >> (64 - size.second + (is_unsigned ? 0 : 1)));
        const std::int64_t least = is_unsigned ? 0 : -most - 1;
        return [=](Value value) { return value.as_integer() >= least && value.as_integer() <= most; };
    }
    return {};
}

/// A field's length counts the point and the sign too.
Type decimal_of(const MYSQL_FIELD& field) {
    constexpr int most_digits = 65;
    const auto scale = static_cast<int>(field.decimals);
    const int digits =
        static_cast<int>(field.length) - (scale > 0 ? 1 : 0) - ((field.flags & UNSIGNED_FLAG) != 0 ? 0 : 1);
    if (digits >= most_digits || digits < scale) return {TypeKind::Decimal};
    return {.kind = TypeKind::Decimal, .precision = digits, .scale = scale};
}

bool is_sure_time(std::string_view text, TypeKind kind) {
    if (kind == TypeKind::Time) return text.find(':') == 2;
    return !time::is_zero_date(text) && (kind != TypeKind::TimestampTz || (text > "1971" && text < "2038"));
}

}  // namespace

Type type_of(const MYSQL_FIELD& field) {
    const int fraction = std::min(static_cast<int>(field.decimals), 6);
    switch (field.type) {
        case MYSQL_TYPE_TINY:
        case MYSQL_TYPE_YEAR:
        case MYSQL_TYPE_SHORT:
        case MYSQL_TYPE_INT24:
        case MYSQL_TYPE_LONG: return {TypeKind::BigInt};
        case MYSQL_TYPE_BIT: return field.length == 64 ? unsigned_bigint : Type{TypeKind::BigInt};
        case MYSQL_TYPE_LONGLONG: return (field.flags & UNSIGNED_FLAG) != 0 ? unsigned_bigint : Type{TypeKind::BigInt};
        case MYSQL_TYPE_FLOAT: return {TypeKind::Real};
        case MYSQL_TYPE_DOUBLE: return {TypeKind::Double};
        case MYSQL_TYPE_DECIMAL:
        case MYSQL_TYPE_NEWDECIMAL: return decimal_of(field);
        case MYSQL_TYPE_DATE: return {TypeKind::Date};
        case MYSQL_TYPE_TIME: return {.kind = TypeKind::Time, .precision = fraction};
        case MYSQL_TYPE_DATETIME: return {.kind = TypeKind::Timestamp, .precision = fraction};
        case MYSQL_TYPE_TIMESTAMP: return {.kind = TypeKind::TimestampTz, .precision = fraction};
        case MYSQL_TYPE_JSON: return {TypeKind::Text};
        case MYSQL_TYPE_NULL: return {TypeKind::Other};
        default: return {field.charsetnr == binary_charset ? TypeKind::Binary : TypeKind::Text};
    }
}

Column column_of(const CatalogColumn& catalog) {
    Column column{catalog.name, stored_type(catalog), catalog.nullable};
    if (catalog.column_type == "bit(1)") column.type = {TypeKind::Boolean};
    if (catalog.column_type == "tinyint(1)") column.type = {.kind = TypeKind::Boolean, .meaning = Family::Integer};
    if (catalog.comment.starts_with(comment_prefix)) {
        column.type = parse_type(catalog.comment.substr(comment_prefix.size())).value_or(column.type);
        column.type.is_fixed = false;
    }
    if (catalog.extra.find("auto_increment") != std::string::npos) column.generated = Generated::Identity;
    if (catalog.extra.find(" GENERATED") != std::string::npos) column.generated = Generated::Computed;
    return column;
}

bool compares_loosely(const CatalogColumn& catalog) {
    const Type type = column_of(catalog).type;
    if (!catalog.collation.empty()) {
        return !is_exact(catalog.collation) || !stored_type(catalog).is_text() || catalog.data_type == "char";
    }
    return type.is_float() || type.kind == TypeKind::Other ||
           (type.kind == TypeKind::Decimal && type.scale == Type::unset);
}

std::string exact_collation(Flavor flavor) {
    return flavor == Flavor::Mysql ? "utf8mb4_0900_bin" : "utf8mb4_nopad_bin";
}

std::string declare_long(const Type& type, Flavor flavor) {
    return declare_string(type, 0, flavor, 0);
}

std::string declare(const Type& type, std::size_t key_columns, Flavor flavor) {
    const int most_scale = flavor == Flavor::Mysql ? 30 : 38;
    const int fraction = type.precision == Type::unset ? 6 : std::min(type.precision, 6);
    switch (type.kind) {
        case TypeKind::Boolean:
        case TypeKind::SmallInt:
        case TypeKind::Integer:
        case TypeKind::BigInt:
        case TypeKind::Double:
        case TypeKind::Date: return to_string(type);
        case TypeKind::Real: return "FLOAT";
        case TypeKind::Time: return fmt::format("TIME({})", fraction);
        case TypeKind::Timestamp: return fmt::format("DATETIME({})", fraction);
        // MariaDB's own TIMESTAMP ends in 2038.
        case TypeKind::TimestampTz: return with_comment(fmt::format("DATETIME({})", fraction), type);
        case TypeKind::Decimal:
            if (type.precision == Type::unset) return with_comment("DECIMAL(65,30)", type);
            if (type.precision <= 65 && type.scale <= std::min(type.precision, most_scale)) return to_string(type);
            [[fallthrough]];
        default: return declare_string(type, key_columns, flavor);
    }
}

CatalogColumn catalog_of(const Column& column, Flavor flavor) {
    const std::string declared = lower(declare(column.type, 0, flavor));
    CatalogColumn catalog{.name = column.name, .most_bytes = std::to_string(UINT32_MAX), .flavor = flavor};
    catalog.column_type = declared.substr(0, declared.find(' '));
    catalog.data_type = declared.substr(0, declared.find_first_of(" ("));
    return catalog;
}

bool is_sized_by_key(const CatalogColumn& catalog, bool joins_key) {
    if (catalog.most_bytes.empty()) return false;
    if (catalog.comment.starts_with(comment_prefix)) return true;
    return joins_key && (catalog.data_type.ends_with("text") || catalog.data_type.ends_with("blob") ||
                         (catalog.data_type == "varchar" && catalog.collation == exact_collation(catalog.flavor)));
}

void fit_column(sql::StoredColumn& column, const Column& given, const CatalogColumn& catalog) {
    const Column stored{catalog.name, stored_type(catalog)};
    const Type& type = stored.type;
    Column accepted = stored;
    if (type.kind == TypeKind::Timestamp && given.type.kind == TypeKind::TimestampTz)
        accepted.type.kind = given.type.kind;
    column.adapt = sql::fit_adapter(given, accepted);
    const auto then = [&](sql::Adapter next) { column.adapt = sql::chain(std::move(column.adapt), std::move(next)); };
    column.bare_type = catalog.data_type;
    column.is_respelt = type.kind == TypeKind::Decimal && type.scale >= static_cast<int>(sum_scale);
    column.numbers_null =
        column.facts.generated == Generated::Identity || (catalog.data_type == "timestamp" && !catalog.nullable);

    if (type.is_float()) {
        then(float_adapter(stored, catalog, given.rounds));
    } else if (type.is_time()) {
        then(time_adapter(stored));
    } else if (type.kind == TypeKind::Decimal) {
        then([stored](Value value, Arena& /*arena*/) {
            if (decimal::is_special(value.as_string())) refuse_special(stored, value);
            return value;
        });
        // Text would be compared as a double.
        column.written = fmt::format("CAST(? AS {})", to_string(type));
        column.equals = "@ = " + column.written;
    } else if (catalog.data_type == "year") {
        then([stored](Value value, Arena& /*arena*/) {
            if (value.as_integer() > 0 && value.as_integer() < 100) refuse_value(stored, value, "would gain a century");
            return value;
        });
    } else if (catalog.data_type == "json") {
        then(native_json_adapter(stored));
        // As JSON, 1 would equal 1.0.
        column.equals = "CAST(@ AS CHAR) COLLATE utf8mb4_bin = CAST(CAST(? AS JSON) AS CHAR)";
        return;
    } else if (type.is_text() || type.family() == Family::Binary) {
        then(string_adapter(stored, given, catalog));
    }
    // The first comparison can use an index, and the second is exact. CHAR keeps no trailing blanks to compare.
    if (type.kind == TypeKind::Char) {
        column.equals = "@ = RTRIM(?) AND CONVERT(@ USING utf8mb4) COLLATE utf8mb4_bin = ?";
    } else if (type.is_text() && !is_exact(catalog.collation)) {
        column.equals =
            fmt::format("@ = ? AND CONVERT(@ USING utf8mb4) COLLATE {} = ?", exact_collation(catalog.flavor));
    }
}

std::function<bool(Value)> sure_values(const CatalogColumn& catalog, std::size_t most_bytes) {
    const Type type = stored_type(catalog);
    const TypeKind kind = type.kind;
    const bool is_unsigned = catalog.column_type.find("unsigned") != std::string::npos;
    if (type.meaning) return {};
    if (kind <= TypeKind::BigInt) return sure_integers(catalog.data_type, is_unsigned);
    if (type.is_float() && catalog.scale.empty())
        return [=](Value value) { return !is_unsigned || value.as_real() > 0; };
    if (type.is_time()) return [=](Value value) { return is_sure_time(value.as_string(), kind); };
    if (catalog.data_type == "decimal") {
        return [=](Value value) { return !is_unsigned || !value.as_string().starts_with('-'); };
    }
    const bool takes_all = kind == TypeKind::Binary || catalog.collation.starts_with("utf8mb4");
    const bool takes_ascii = catalog.collation.starts_with("utf8") || catalog.collation.starts_with("latin1");
    if ((!type.is_text() && kind != TypeKind::Binary) || (!takes_all && !takes_ascii)) return {};
    most_bytes = std::min<std::size_t>(most_bytes, std::stoull(catalog.most_bytes));
    return [=](Value value) {
        const std::string_view text = value.as_string();
        return text.size() <= most_bytes && (takes_all || count_characters(text) == text.size());
    };
}

}  // namespace rh::mariadb
