#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/arena.hpp"
#include "model/types/type.hpp"

/// Dates and times as canonical text, in the Gregorian calendar for all years.
namespace rh::time {

constexpr std::int64_t millis = 1'000;
constexpr std::int64_t micros = 1'000'000;
constexpr std::int64_t nanos = 1'000'000'000;

/// Days from 1970-01-01. The year before 1 is 0.
std::int64_t days_from_civil(std::int64_t year, int month, int day);

std::string_view date_from_days(std::int64_t days, Arena& arena);
/// `ticks` from midnight, `per_second` of them to a second. It can be negative or longer than a day.
std::string_view time_from_ticks(std::int64_t ticks, std::int64_t per_second, Arena& arena);
/// `ticks` from 1970; with `+00:00` when `zoned`.
std::string_view timestamp_from_ticks(std::int64_t ticks, std::int64_t per_second, bool zoned, Arena& arena);

/// The canonical text of `text` as a `kind`, or nothing where it is not one. It takes `T`, a blank or a colon between
/// date and time, `Z` and offsets, `BC`, ISO 8601's signed years, and the infinities. A `timestamptz` with no zone is
/// in UTC. MySQL's zero dates (`0000-00-00`, `2021-05-00`) are kept for the target to judge.
std::optional<std::string_view> canonical(std::string_view text, TypeKind kind, Arena& arena);

/// The digits in the fraction of a second.
int places_of(std::string_view text);
/// Text with a clock in it, rounded to the nearest with `places` of a second. It never moves into the next day, so the
/// last moment of 9999 stays one that a database can hold.
std::string round(std::string_view text, int places);

/// Whether canonical text has a month or a day of 0.
bool is_zero_date(std::string_view canonical_text);

/// Microseconds from 1970 UTC of a timestamp in any form that `canonical` takes; nothing for the infinities.
std::optional<std::int64_t> to_micros(std::string_view text);

int compare(std::string_view a, std::string_view b, TypeKind kind);

std::int64_t now_micros();

}  // namespace rh::time
