#include "formats/values/read_time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "model/types/conform.hpp"
#include "model/types/time.hpp"
#include "support/digits.hpp"

namespace rh {
namespace {

using Form = WireType::Form;

constexpr std::int64_t infinite_day = -2147472692;
constexpr std::int64_t negative_infinite_day = -2147472691;
constexpr std::int64_t infinite_tick = 9223372036825200000;
constexpr std::int64_t negative_infinite_tick = -9223372036832400000;
constexpr std::int64_t in_days = 0;
/// In milliseconds the marks can also be those of microseconds, divided by a thousand.
constexpr std::int64_t infinite_millisecond = infinite_tick / time::millis;
constexpr std::int64_t last_day_of_9999 = 2'932'896;

constexpr std::int64_t day_seconds = 86'400;
constexpr const char* advice_on_millis =
    "for Oracle's DATE, give the column the type `timestamp(0)` and `encoding: millis` in the table's `schema`";

/// Ticks in a second, or `in_days`.
std::int64_t unit_of(const RawField& field, TypeKind kind, const Reading& reading) {
    switch (field.wire ? field.wire->form : Form::Plain) {
        case Form::Days: return in_days;
        case Form::Millis: return time::millis;
        case Form::Micros: return time::micros;
        case Form::Nanos: return time::nanos;
        default: break;
    }
    const Column& column = reading.column;
    switch (column.encoding) {
        case Encoding::Days: return in_days;
        case Encoding::Seconds: return 1;
        case Encoding::Millis: return time::millis;
        case Encoding::Micros: return time::micros;
        case Encoding::Nanos: return time::nanos;
        default: break;
    }
    const Dialect dialect = reading.change.dialect;
    // Oracle's DATE has a time of day.
    if (kind == TypeKind::Date) return dialect == Dialect::DebeziumOracle ? time::millis : in_days;
    if (!column.type.is_time()) return time::micros;  // Debezium's one default for an interval.
    const int digits = reading.is_declared ? column.type.precision : Type::unset;
    if (digits == Type::unset) {
        refuse_value(column, field.value, "is a bare number, and nothing tells its unit",
                     "in the table's `schema` give the column its precision at the source, (3) for milliseconds or "
                     "(6) for microseconds, or an `encoding`");
    }
    if (digits > 3) return digits > 6 ? time::nanos : time::micros;
    if (kind == TypeKind::Time && dialect == Dialect::DebeziumMysql) {
        refuse_value(column, field.value, "is a bare number, and MySQL's connector can send this type in two units",
                     "set the column's `encoding` to `micros`, the connector's default, or to `millis`");
    }
    return time::millis;
}

int two_digits(std::string_view text) {
    return text.size() >= 2 && is_digit(text[0]) && is_digit(text[1]) ? (text[0] - '0') * 10 + (text[1] - '0') : 0;
}

/// From 1; 0 where `word` is not one of the three-letter `names`.
int index_in(std::string_view names, std::string_view word) {
    const std::size_t place = word.size() == 3 ? names.find(word) : std::string_view::npos;
    return place != std::string_view::npos && place % 3 == 0 ? static_cast<int>(place / 3) + 1 : 0;
}

int month_named(std::string_view word) {
    return index_in("JanFebMarAprMayJunJulAugSepOctNovDec", word);
}

bool starts_with_weekday(std::string_view text) {
    return text.size() >= 24 && text[3] == ' ' && index_in("MonTueWedThuFriSatSun", text.substr(0, 3)) != 0;
}

std::string_view take_word(std::string_view& text) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    return word;
}

/// A timestamp in the Postgres style spells its month out, which shows the order of the dates beside it.
std::string_view order_shown_by(const RawChange& change) {
    for (const RawImage& image : {change.after, change.before}) {
        if (!image) continue;
        for (const RawField& field : *image) {
            if (field.cell != Cell::String || !field.wire || !field.wire->type.is_time()) continue;
            const std::string_view text = field.value.as_string();
            if (starts_with_weekday(text)) return is_digit(text[4]) ? "dmy" : "mdy";
        }
    }
    return {};
}

bool is_day_first(std::string_view date, const Reading& reading) {
    if (date[2] == '.') return true;
    const std::string_view order = reading.date_order.empty() ? order_shown_by(reading.change) : reading.date_order;
    if (!order.empty()) return order == "dmy";
    const int first = two_digits(date);
    const int second = two_digits(date.substr(3));
    if (first <= 12 && second <= 12 && first != second) {
        refuse_value(reading.column, Value::text(date), "reads with the day first and with the month first",
                     "set the source's `date_order` to `dmy` or `mdy`, or capture with DateStyle ISO");
    }
    return first > 12;
}

std::string_view offset_of(std::string_view zone, std::string_view text, const Reading& reading) {
    if (zone.empty() || zone[0] == '+' || zone[0] == '-') return zone;
    // CST, CDT, IST and BST are left out: each names several zones.
    static constexpr std::array<std::pair<std::string_view, std::string_view>, 16> zones{{
        {"UTC", "+00"},
        {"GMT", "+00"},
        {"WET", "+00"},
        {"WEST", "+01"},
        {"CET", "+01"},
        {"CEST", "+02"},
        {"EET", "+02"},
        {"EEST", "+03"},
        {"JST", "+09"},
        {"KST", "+09"},
        {"EST", "-05"},
        {"EDT", "-04"},
        {"MST", "-07"},
        {"MDT", "-06"},
        {"PST", "-08"},
        {"PDT", "-07"},
    }};
    for (const auto& [name, offset] : zones) {
        if (name == zone) return offset;
    }
    refuse_value(reading.column, Value::text(text), "names its zone by an abbreviation that gives no sure offset",
                 "capture with DateStyle ISO or with TimeZone UTC");
}

}  // namespace

std::string_view time_from_number(const RawField& field, TypeKind kind, const Reading& reading) {
    const std::string_view text = field.value.as_string();
    const std::optional<std::int64_t> number = whole_number(text);
    if (!number) refuse_value(reading.column, field.value, "is not a whole number of days or ticks");
    const std::int64_t count = *number;
    // The marks of infinity are the same in every unit.
    if (kind != TypeKind::Time && count >= infinite_tick) return "infinity";
    if (kind != TypeKind::Time && count <= negative_infinite_tick) return "-infinity";
    const std::int64_t unit = unit_of(field, kind, reading);
    if (unit == in_days) {
        if (count == infinite_day) return "infinity";
        if (count == negative_infinite_day) return "-infinity";
        const bool is_sure = field.wire != nullptr || reading.column.encoding == Encoding::Days ||
                             reading.change.database_kind == database_kinds::postgres;
        if (count != static_cast<std::int32_t>(count) ||
            (!is_sure && (count > last_day_of_9999 || count < -last_day_of_9999)))
            refuse_value(reading.column, field.value, "is too many days", advice_on_millis);
        return time::date_from_days(count, reading.arena);
    }
    if (unit == time::millis && kind != TypeKind::Time) {
        if (count == infinite_millisecond) return "infinity";
        if (count <= -infinite_millisecond) return "-infinity";
    }
    if (kind == TypeKind::Date && (count % unit != 0 || count / unit % day_seconds != 0))
        refuse_value(reading.column, field.value, "has a time of day", advice_on_millis);
    if (kind == TypeKind::Time) return time::time_from_ticks(count, unit, reading.arena);
    return time::timestamp_from_ticks(count, unit, kind == TypeKind::TimestampTz, reading.arena);
}

std::string_view from_iso_mark(std::string_view text, TypeKind kind, Arena& arena) {
    constexpr std::size_t year_digits = 4;
    if (kind == TypeKind::Time || text.size() <= year_digits || text[year_digits] == '-') return text;
    const std::string_view moment = time::canonical(text, TypeKind::Timestamp, arena).value_or("");
    const auto is_day = [&](std::int64_t day) {
        return moment == time::timestamp_from_ticks(day * day_seconds, 1, false, arena);
    };
    const auto is_tick = [&](std::int64_t tick) {
        return moment == time::timestamp_from_ticks(tick, time::millis, false, arena) ||
               moment == time::timestamp_from_ticks(tick, time::micros, false, arena);
    };
    if (is_day(infinite_day) || is_tick(infinite_tick)) return "infinity";
    return is_day(negative_infinite_day) || is_tick(negative_infinite_tick) || is_tick(-infinite_tick) ? "-infinity"
                                                                                                       : text;
}

std::string_view from_date_style(std::string_view text, const Reading& reading) {
    const bool numeric =
        text.size() >= 10 && text[2] == text[5] && (text[2] == '-' || text[2] == '/' || text[2] == '.');
    if (!numeric && !starts_with_weekday(text)) return text;

    std::string_view rest = text;
    const std::string_view era = rest.ends_with(" BC") ? " BC" : "";
    rest.remove_suffix(era.size());
    std::string_view year;
    std::string_view clock;
    int month = 0;
    int day = 0;
    if (numeric) {
        const std::string_view date = take_word(rest);
        if (date.size() < 10) return text;
        month = two_digits(date);
        day = two_digits(date.substr(3));
        if (is_day_first(date, reading)) std::swap(month, day);
        year = date.substr(6);
        clock = take_word(rest);
    } else {
        take_word(rest);
        std::string_view month_word = take_word(rest);
        std::string_view day_word = take_word(rest);
        if (month_named(month_word) == 0) std::swap(month_word, day_word);
        month = month_named(month_word);
        day = two_digits(day_word);
        clock = take_word(rest);
        year = take_word(rest);
    }
    if (month == 0 || day == 0) return text;
    return reading.arena.copy(fmt::format("{}-{:02}-{:02}{}{}{}{}", year, month, day, clock.empty() ? "" : " ", clock,
                                          offset_of(rest, text, reading), era));
}

}  // namespace rh
