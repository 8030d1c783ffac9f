// Input: two dates or times, a line each, and then the eight bytes of a count of days or ticks.
#include "model/types/time.hpp"

#include <cstring>
#include <ctime>
#include <string>

#include "fuzz.hpp"

using namespace rh;

namespace {

std::optional<std::string_view> read_time(std::string_view text, TypeKind kind, Arena& arena) {
    const std::optional<std::string_view> canonical = time::canonical(text, kind, arena);
    if (!canonical) return std::nullopt;
    EXPECT(time::canonical(*canonical, kind, arena) == canonical);
    if (kind == TypeKind::Time) return canonical;
    const std::optional<std::int64_t> micros = time::to_micros(text);
    EXPECT(time::to_micros(*canonical) == micros);
    EXPECT(!(micros && time::is_zero_date(*canonical)));
    return canonical;
}

void check_order(std::string_view a, std::string_view b, TypeKind kind) {
    const int order = time::compare(a, b, kind);
    EXPECT(order == -time::compare(b, a, kind));
    EXPECT((order == 0) == (a == b));
    const std::optional<std::int64_t> first = time::to_micros(a);
    const std::optional<std::int64_t> second = time::to_micros(b);
    if (first && second && first != second) EXPECT((order < 0) == (first < second));
}

/// The C library is a second calendar.
void check_against_libc(std::time_t seconds, Arena& arena) {
    std::tm parts{};
    if (gmtime_r(&seconds, &parts) == nullptr || parts.tm_year < 1000 - 1900 || parts.tm_year > 1'000'000) return;
    char expected[40];
    std::strftime(expected, sizeof expected, "%F %T", &parts);
    EXPECT(time::timestamp_from_ticks(seconds, 1, false, arena) == expected);
}

void check_count(std::int64_t count, Arena& arena) {
    check_against_libc(count, arena);
    const std::string_view date = time::date_from_days(count, arena);
    if (std::in_range<std::int32_t>(count)) EXPECT(read_time(date, TypeKind::Date, arena) == date);
    for (const std::int64_t unit : {std::int64_t{1}, time::millis, time::micros, time::nanos}) {
        // The readers take nine digits of years or hours; what they take must be what was written.
        const std::string_view clock = time::time_from_ticks(count, unit, arena);
        EXPECT(read_time(clock, TypeKind::Time, arena).value_or(clock) == clock);
        const std::string_view moment = time::timestamp_from_ticks(count, unit, true, arena);
        EXPECT(read_time(moment, TypeKind::TimestampTz, arena).value_or(moment) == moment);
        if (unit == time::micros) EXPECT(time::to_micros(moment).value_or(count) == count);
    }
}

}  // namespace

FUZZ(input) {
    const std::string_view first = fuzz::take_until(input, '\n');
    const std::string_view second = fuzz::take_until(input, '\n');
    Arena arena;
    for (const TypeKind kind : {TypeKind::Date, TypeKind::Time, TypeKind::Timestamp, TypeKind::TimestampTz}) {
        const std::optional<std::string_view> a = read_time(first, kind, arena);
        const std::optional<std::string_view> b = read_time(second, kind, arena);
        if (a && b) check_order(*a, *b, kind);
    }
    std::int64_t count = 0;
    if (input.size() < sizeof count) return;
    std::memcpy(&count, input.data(), sizeof count);
    check_count(count, arena);
}
