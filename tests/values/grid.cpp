#include "grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "model/types/decimal.hpp"
#include "model/types/type.hpp"
#include "support/codec.hpp"
#include "support/text.hpp"

using harness::contains;
using rh::Family;

namespace {

std::vector<std::string> split(std::string_view text, std::string_view mark) {
    std::vector<std::string> parts;
    while (!text.empty()) {
        const std::string& part = parts.emplace_back(text.substr(0, text.find(mark)));
        text.remove_prefix(std::min(text.size(), part.size() + mark.size()));
    }
    return parts;
}

std::string without(std::string text, std::string_view characters) {
    std::erase_if(text, [&](char c) { return characters.find(c) != std::string_view::npos; });
    return text;
}

Family family_of(const std::string& type) {
    if (type == "polygon") return Family::Geometry;
    return type == "tenths" ? Family::Decimal : rh::parse_type(type).value_or(rh::Type{}).family();
}

bool is_numeric(Family family) {
    return family <= Family::Money;
}

bool is_spatial(Family family) {
    return family == Family::Geometry || family == Family::Point;
}

/// SQL for the text of a column. A float has a letter in front, since a server may print it with more digits.
std::string text_sql(Sql dialect, const std::string& type, const std::string& column) {
    if (dialect == Sql::Postgres) return column;
    if (dialect == Sql::Sqlite) {
        return fmt::format(
            "CASE typeof({0}) WHEN 'blob' THEN '\\x' || lower(hex({0})) WHEN 'real' THEN '~d' || quote({0}) ELSE "
            "coalesce({0}, '') END",
            column);
    }
    const Family family = family_of(type);
    std::string text = column;
    if (family == Family::Binary) text = "concat('\\\\x', lower(hex(" + column + ")))";
    if (family == Family::Bits) text = column + " + 0";
    if (family == Family::Float) text = fmt::format("concat('~{}', {} + 0e0)", type[0], column);
    if (is_spatial(family)) text = "st_astext(" + column + ")";
    return "cast(cast(" + text + " AS char) AS binary)";
}

/// Drops what says nothing: zeros that end a fraction, a midnight, and the zone UTC.
std::string bare_moment(std::string text) {
    for (const std::string_view zone : {"+00:00", "+00"}) {
        if (const std::size_t at = text.find(zone); at != std::string::npos) text.erase(at, zone.size());
    }
    if (contains(text, ".") && !contains(text, "+")) text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
    if (const std::size_t at = text.find(" 00:00:00"); at != std::string::npos && !contains(text, "."))
        text.erase(at, 9);
    return text;
}

std::string bare_number(std::string text) {
    if (text == "t" || text == "f") return text == "t" ? "1" : "0";
    if (text.starts_with("~f")) text = fmt::format("{}", std::strtof(text.c_str() + 2, nullptr));
    if (text.starts_with("~d")) text = fmt::format("{}", std::strtod(text.c_str() + 2, nullptr));
    text = rh::decimal::normalize(without(text, "$,")).value_or("no number: " + text);
    if (contains(text, ".")) text.erase(text.find_last_not_of('0') + 1);
    return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
}

std::string in_base_ten(const std::string& bits) {
    return std::to_string(std::strtoull(bits.c_str(), nullptr, 2));
}

/// Whether the text of a column says what the source's did. It knows nothing of the table of conversions.
bool is_same(const std::string& sent, Family from, const std::string& stored, Family into, Sql dialect) {
    const bool holds_bits = into == Family::Bits && dialect == Sql::Postgres;
    const bool holds_number = is_numeric(into) || (into == Family::Bits && !holds_bits) || stored.starts_with('~');
    if (from == Family::Bits && stored.starts_with("\\x"))
        return std::to_string(std::strtoull(stored.c_str() + 2, nullptr, 16)) == in_base_ten(sent);
    // SQLite keeps a value as text wherever it can.
    if (from == Family::Bits)
        return holds_number && dialect != Sql::Sqlite
                   ? bare_number(stored) == in_base_ten(sent)
                   : stored == sent || (holds_number && bare_number(stored) == in_base_ten(sent));
    if (is_numeric(from)) return bare_number(holds_bits ? in_base_ten(stored) : stored) == bare_number(sent);
    if (stored == sent) return true;
    if (from >= Family::Date && from <= Family::TimestampTz && !stored.starts_with("\\x"))
        return bare_moment(stored) == bare_moment(sent);
    if (sent == "y" && (stored == "t" || stored == "1")) return true;
    if (from == Family::Binary || into == Family::Binary)
        return stored == "\\x" + rh::to_hex(sent) || sent == "\\x" + rh::to_hex(stored);
    if (holds_number) return !sent.starts_with("0") && bare_number(stored) == bare_number(sent);
    if (is_spatial(from) || is_spatial(into)) return without(stored, "POINT(), ") == without(sent, "POINT(), ");
    if (from == Family::Array && into == Family::Json)
        return rh::lower(without(stored, "[]\" ")) == rh::lower(without(sent, "{}\" "));
    if (from == Family::Array && into == Family::Array)
        return stored == "{1.0,NULL}" ? sent == "{1,NULL}"
                                      : without(stored, ".0") == without(sent, ".0") && !contains(sent, "{0");
    if (into == Family::Interval && sent == "1 day 2 hours") return stored == "1 day 02:00:00";
    if (into == Family::Address) return stored == sent + "/32" || stored == sent + "/128";
    return bare_moment(stored) == bare_moment(sent);
}

}  // namespace

const std::vector<std::string>& column_types(Sql dialect) {
    static const std::vector<std::string> sqlite{"INTEGER", "REAL", "DECIMAL(12,2)", "BOOLEAN",
                                                 "TEXT",    "BLOB", "DATETIME"};
    static const std::vector<std::string> postgres{
        "bool",        "int2",      "int4",           "int8",        "oid",      "float4",
        "float8",      "numeric",   "numeric(5,-2)",  "tenths",      "money",    "text",
        "varchar(3)",  "char(4)",   "name",           "json",        "jsonb",    "uuid",
        "bytea",       "bit(8)",    "varbit",         "date",        "time",     "time(0)",
        "timetz(0)",   "timestamp", "timestamp(0)",   "timestamptz", "interval", "interval day",
        "interval(0)", "int4[]",    "numeric(5,1)[]", "text[]",      "mood",     "point",
        "inet",        "cidr",      "int4range"};
    static const std::vector<std::string> mysql{"tinyint(1)",
                                                "tinyint unsigned",
                                                "int",
                                                "bigint",
                                                "bigint unsigned",
                                                "float",
                                                "double",
                                                "decimal(5,1)",
                                                "decimal(65,30)",
                                                "bit(1)",
                                                "bit(8)",
                                                "bit(64)",
                                                "char(4)",
                                                "varchar(3)",
                                                "text",
                                                "json",
                                                "binary(4)",
                                                "varbinary(4)",
                                                "blob",
                                                "enum('x','y')",
                                                "set('x','y')",
                                                "date",
                                                "time",
                                                "time(6)",
                                                "datetime",
                                                "datetime(6)",
                                                "timestamp(3)",
                                                "year",
                                                "point",
                                                "geometry"};
    return dialect == Sql::Sqlite ? sqlite : dialect == Sql::Postgres ? postgres : mysql;
}

Grid::Grid(std::size_t number, const SourceType& source_type, std::vector<std::string> column_types)
    : name("t" + std::to_string(number)), source(source_type), columns(std::move(column_types)) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
        for (const Spelt& value : source.values) trials.push_back({column, value});
    }
}

std::string Grid::create() const {
    std::string sql = "CREATE TABLE " + name + " (id int PRIMARY KEY";
    for (std::size_t column = 0; column < columns.size(); ++column)
        sql += fmt::format(", c{} {} NULL", column, columns[column]);
    return sql + ");";
}

std::string Grid::row(std::size_t trial, const std::string& json) const {
    return fmt::format(R"("id":{},"c{}":{})", trial, trials[trial].column, json);
}

void Grid::read(const Site& site) {
    std::vector<std::string> texts;
    for (std::size_t column = 0; column < columns.size(); ++column)
        texts.push_back(text_sql(site.dialect, columns[column], "c" + std::to_string(column)));
    const std::string hex = site.dialect == Sql::Sqlite ? "hex(" + rh::join(texts, " || ") + ")"
                            : site.dialect == Sql::Postgres
                                ? "encode(convert_to(concat(" + rh::join(texts) + "), 'UTF8'), 'hex')"
                                : "hex(concat_ws('', " + rh::join(texts) + "))";
    const std::string rows = site.sql(
        fmt::format("{}SELECT id, {} FROM {}", site.dialect == Sql::Postgres ? "SET TimeZone = UTC; " : "", hex, name));
    for (const std::string& found : split(rows, "; "))
        trials.at(std::stoul(found)).stored = rh::from_hex(found.substr(found.find('|') + 1)).value();

    const std::vector<std::string> refusals =
        split(site.sql("SELECT code, replace(message, ';', ',') FROM rowhook_errors WHERE target_table = '" + name +
                       "' ORDER BY id"),
              "; ");
    INFO("from ", source.sql);
    REQUIRE(std::ssize(refusals) == std::ranges::count_if(trials, [](const Trial& trial) { return !trial.stored; }));
    for (auto refusal = refusals.begin(); const Trial& trial : trials) {
        if (trial.stored) continue;
        const std::string column = "c" + std::to_string(trial.column);
        const bool names_column = contains(*refusal, "column " + column + " ") || contains(*refusal, column + "`") ||
                                  contains(*refusal, column + "'");
        CHECK_MESSAGE(names_column, trial.value.printed, " into ", columns[trial.column], ": ", *refusal);
        ++refusal;
    }
}

void Grid::check_equal(Sql dialect) const {
    for (const Trial& trial : trials) {
        if (!trial.stored) continue;
        const std::string& type = columns[trial.column];
        // The blanks that end a `char` mean nothing, but those of a `varchar` do.
        const bool is_padded =
            type.starts_with("char") || (source.sql.starts_with("char") && family_of(type) != Family::Binary);
        const auto bare = [&](const std::string& text) {
            return is_padded ? text.substr(0, text.find_last_not_of(' ') + 1) : text;
        };
        const std::string sent = source.sql.starts_with("varchar") ? trial.value.printed : bare(trial.value.printed);
        CHECK_MESSAGE(is_same(sent, family_of(source.sql), bare(*trial.stored), family_of(type), dialect), source.sql,
                      " ", trial.value.printed, " into ", type, " is ", *trial.stored);
    }
}
