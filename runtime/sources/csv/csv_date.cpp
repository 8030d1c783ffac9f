#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <iterator>
#include <optional>
#include <span>

#include "sources/csv/csv_spelling.hpp"
#include "support/digits.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

constexpr std::string_view months[] = {"january", "february", "march",     "april",   "may",      "june",
                                       "july",    "august",   "september", "october", "november", "december"};
constexpr std::string_view weekdays[] = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

/// A number, or a month by its name.
struct Part {
    int value = 0;
    std::size_t digits = 0;  ///< 0 for a name.
};

/// The day and the month are as they would be with the day first.
struct WrittenDate {
    int year = 0;
    int month = 0;
    int day = 0;
    bool can_swap = false;
    std::string_view time;
};

template <class Predicate>
std::string_view take_while(std::string_view& text, Predicate belongs) {
    const std::string_view taken(text.begin(), std::find_if_not(text.begin(), text.end(), belongs));
    text.remove_prefix(taken.size());
    return taken;
}

std::string_view take_letters(std::string_view& text) {
    return take_while(text, [](unsigned char c) { return std::isalpha(c) != 0; });
}

std::string_view take_digits(std::string_view& text) {
    return take_while(text, is_digit);
}

void skip_any_of(std::string_view& text, std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

int number_of(std::string_view digits) {
    int value = 0;
    std::from_chars(digits.begin(), digits.end(), value);
    return value;
}

/// Counted from 1; 0 where `word` is no name, whole or cut to three letters or more.
int index_of(std::string_view word, std::span<const std::string_view> names) {
    for (std::size_t i = 0; i < names.size() && word.size() >= 3; ++i) {
        if (equal_ignoring_case(word, names[i].substr(0, word.size()))) return static_cast<int>(i) + 1;
    }
    return 0;
}

std::optional<Part> take_part(std::string_view& text) {
    const std::string_view digits = take_digits(text);
    if (digits.empty()) {
        const int month = index_of(take_letters(text), months);
        return month == 0 ? std::nullopt : std::optional(Part{month, 0});
    }
    for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) {
        if (text.starts_with(ordinal)) text.remove_prefix(2);
    }
    return Part{number_of(digits), digits.size()};
}

std::optional<std::array<Part, 3>> take_parts(std::string_view& text) {
    if (std::string_view rest = text; index_of(take_letters(rest), weekdays) != 0) {
        text = rest;
        skip_any_of(text, ", ");
    }
    std::array<Part, 3> parts;
    for (Part& part : parts) {
        if (&part != parts.data()) skip_any_of(text, "-/., ");
        const std::optional<Part> taken = take_part(text);
        if (!taken) return std::nullopt;
        part = *taken;
        if (&part == parts.data() && part.digits == 8) {
            return {{{{part.value / 10000, 4}, {part.value / 100 % 100, 2}, {part.value % 100, 2}}}};
        }
    }
    return parts;
}

std::optional<WrittenDate> parse_date(std::string_view text) {
    const std::optional<std::array<Part, 3>> parts = take_parts(text);
    if (!parts) return std::nullopt;
    const auto [first, second, third] = *parts;
    skip_any_of(text, ", T");
    const auto is_short = [](const Part& part) { return part.digits == 1 || part.digits == 2; };
    std::optional<WrittenDate> date;
    if (first.digits == 4 && second.digits <= 2 && is_short(third)) {
        date = {first.value, second.value, third.value, false, text};
    } else if (third.digits == 4 && first.digits == 0 && is_short(second)) {
        date = {third.value, first.value, second.value, false, text};
    } else if (third.digits == 4 && is_short(first) && second.digits <= 2) {
        date = {third.value, second.value, first.value, second.digits != 0, text};
    }
    // A zero would pass for one of MySQL's zero dates, which are written only as ISO 8601 has it.
    return date && date->day != 0 && date->month != 0 ? date : std::nullopt;
}

}  // namespace

Readings date_readings(std::string_view text) {
    const std::optional<WrittenDate> date = parse_date(text);
    if (!date) return {};
    if (!date->can_swap) return {either_convention};
    Readings readings;
    if (date->month <= 12 && date->day <= 31) readings.possible |= day_first;
    if (date->day <= 12 && date->month <= 31) readings.possible |= month_first;
    readings.differ = readings.possible == either_convention && date->day != date->month;
    return readings;
}

void respell_date(std::string_view text, Conventions convention, std::string& out) {
    WrittenDate date = parse_date(text).value();
    if (date.can_swap && convention == month_first) std::swap(date.day, date.month);
    out.clear();
    fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02}", date.year, date.month, date.day);
    if (date.time.empty()) return;
    out += ' ';
    append_time(date.time, out);
}

void append_time(std::string_view text, std::string& out) {
    std::string_view rest = text;
    const std::string_view hour_digits = take_digits(rest);
    const std::string_view after_hour =
        take_while(rest, [](char c) { return (c >= '0' && c <= '9') || c == ':' || c == '.' || c == ','; });
    std::string_view zone = rest;
    skip_any_of(zone, " ");
    // Newer locale data puts a narrow no-break space before AM and PM.
    if (constexpr std::string_view narrow = "\u202F"; zone.starts_with(narrow)) zone.remove_prefix(narrow.size());
    const std::string_view half = take_letters(zone);
    const bool is_pm = equal_ignoring_case(half, "pm");
    const int hour = number_of(hour_digits);
    const std::size_t start = out.size();
    if ((is_pm || equal_ignoring_case(half, "am")) && hour >= 1 && hour <= 12) {
        fmt::format_to(std::back_inserter(out), "{:02}{}{}", hour % 12 + (is_pm ? 12 : 0),
                       after_hour.empty() ? ":00" : after_hour, zone);
    } else {
        out += text;
    }
    std::replace(out.begin() + static_cast<std::ptrdiff_t>(start), out.end(), ',', '.');
}

}  // namespace rh
