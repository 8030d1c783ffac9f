#pragma once

#include <string>
#include <string_view>

/// Numbers and dates as people and spreadsheets write them. Some have two readings, between which a convention
/// decides: point or comma as the decimal mark, and day or month first.
namespace rh {

/// A set of conventions.
using Conventions = unsigned;
constexpr Conventions decimal_point = 1;
constexpr Conventions decimal_comma = 2;
constexpr Conventions day_first = 1;
constexpr Conventions month_first = 2;
constexpr Conventions either_convention = 3;

/// Under which conventions a text can be read.
struct Readings {
    Conventions possible = 0;  ///< 0 where it is no spelling known here.
    bool differ = false;       ///< Both are possible, and give different values.
};

Readings number_readings(std::string_view text);
/// Writes a number with a point and no grouping, under a convention that is possible for it.
void respell_number(std::string_view text, Conventions convention, std::string& out);

/// For a date, with or without a time after it.
Readings date_readings(std::string_view text);
/// Writes it as ISO 8601 does, under a convention that is possible for it.
void respell_date(std::string_view text, Conventions convention, std::string& out);

/// Appends a time of day on the 24-hour clock, with a point before its fraction. What it does not know stays as it is.
void append_time(std::string_view text, std::string& out);

}  // namespace rh
