#include "model/types/time.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <tuple>

#include "support/digits.hpp"
#include "support/text.hpp"

namespace rh::time {
namespace {

constexpr std::int64_t day_seconds = 86'400;
constexpr std::int64_t era_days = 146'097;
/// From 0000-03-01, where the 400-year cycle starts, to 1970-01-01.
constexpr std::int64_t epoch_days = 719'468;
constexpr int most_year_digits = 9;

struct Date {
    std::int64_t year = 0;
    int month = 0;
    int day = 0;
};

/// A date, a time or both, as they were written.
struct Moment {
    Date date;
    bool negative = false;
    std::int64_t seconds = 0;
    std::int64_t nanoseconds = 0;
    std::int64_t offset = 0;
};

std::int64_t floor_divide(std::int64_t a, std::int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
}

std::int64_t floor_remainder(std::int64_t a, std::int64_t b) {
    return a % b + (a % b < 0 ? b : 0);
}

// std::chrono's calendar ends at the year 32767, and PostgreSQL's does not.
Date civil_from_days(std::int64_t days) {
    const std::int64_t era = floor_divide(days + epoch_days, era_days);
    const std::chrono::sys_days in_first_era{std::chrono::days(days - era * era_days)};
    const std::chrono::year_month_day date(in_first_era);
    return {static_cast<int>(date.year()) + era * 400, static_cast<int>(static_cast<unsigned>(date.month())),
            static_cast<int>(static_cast<unsigned>(date.day()))};
}

std::chrono::year_month_day in_first_era(const Date& date) {
    return std::chrono::year(static_cast<int>(floor_remainder(date.year, 400))) / date.month / date.day;
}

bool is_zero(const Date& date) {
    return date.month == 0 || date.day == 0;
}

class Writer {
public:
    explicit Writer(Arena& arena) : first_(arena.allocate(56)), next_(first_) {}

    void text(std::string_view part) { next_ = std::copy(part.begin(), part.end(), next_); }

    void date(const Date& date) {
        before_christ_ = date.year <= 0 && !is_zero(date);
        const std::int64_t year = before_christ_ ? 1 - date.year : date.year;
        char* next = two_digits(at_least_two_digits(next_, year / 100), year % 100);
        *next++ = '-';
        next = two_digits(next, date.month);
        *next++ = '-';
        next_ = two_digits(next, date.day);
    }

    void clock(std::int64_t seconds, std::int64_t nanoseconds) {
        const std::uint64_t hours = static_cast<std::uint64_t>(seconds) / 3600;
        const auto in_hour = static_cast<unsigned>(static_cast<std::uint64_t>(seconds) - hours * 3600);
        char* next = at_least_two_digits(next_, static_cast<std::int64_t>(hours));
        *next++ = ':';
        next = two_digits(next, in_hour / 60);
        *next++ = ':';
        next = two_digits(next, in_hour % 60);
        if (nanoseconds != 0) {
            const auto micros = static_cast<unsigned>(nanoseconds) / 1000;
            const auto finer = static_cast<unsigned>(nanoseconds) % 1000;
            *next++ = '.';
            next = two_digits(two_digits(two_digits(next, micros / 10'000), micros / 100 % 100), micros % 100);
            if (finer != 0) {
                next = two_digits(next, finer / 10);
                *next++ = static_cast<char>('0' + finer % 10);
            }
            while (next[-1] == '0') --next;
        }
        next_ = next;
    }

    std::string_view finish() {
        if (before_christ_) text(" BC");
        *next_ = '\0';
        return {first_, next_};
    }

private:
    static char* two_digits(char* next, std::size_t value) {
        next[0] = static_cast<char>('0' + value / 10);
        next[1] = static_cast<char>('0' + value % 10);
        return next + 2;
    }

    static char* at_least_two_digits(char* next, std::int64_t value) {
        constexpr int most_digits = 19;
        return value < 100 ? two_digits(next, value) : std::to_chars(next, next + most_digits, value).ptr;
    }

    char* first_;
    char* next_;
    bool before_christ_ = false;
};

class Reader {
public:
    explicit Reader(std::string_view text) : rest_(text) {}

    std::optional<Moment> time_of_day() {
        moment_.negative = take('-');
        if (!clock(9) || !zone() || !rest_.empty()) return std::nullopt;
        return moment_;
    }

    std::optional<Moment> timestamp() {
        const bool before_christ = rest_.ends_with(" BC");
        if (before_christ) rest_.remove_suffix(3);
        if (!date(before_christ)) return std::nullopt;
        if ((take(' ') || take('T') || take(':')) && (!clock(2) || moment_.seconds > day_seconds)) return std::nullopt;
        if (!zone() || !rest_.empty()) return std::nullopt;
        return moment_;
    }

private:
    bool take(char c) {
        const bool found = rest_.starts_with(c);
        if (found) rest_.remove_prefix(1);
        return found;
    }

    [[nodiscard]] bool at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

    /// Below 0 where there are too few digits.
    std::int64_t digits(int least, int most) {
        std::int64_t value = 0;
        int count = 0;
        for (; count < most && at_digit(); ++count, rest_.remove_prefix(1)) value = value * 10 + (rest_[0] - '0');
        return count < least ? -1 : value;
    }

    std::int64_t sixtieths() {
        const std::int64_t value = digits(2, 2);
        return value < 60 ? value : -1;
    }

    bool date(bool before_christ) {
        const bool negative = take('-');
        if (!negative) take('+');
        const std::int64_t year = digits(4, most_year_digits);
        const auto month = static_cast<int>(take('-') ? digits(1, 2) : -1);
        const auto day = static_cast<int>(take('-') ? digits(1, 2) : -1);
        if (year < 0 || month < 0 || day < 0 || (before_christ && (negative || year == 0))) return false;
        moment_.date = {negative ? -year : before_christ ? 1 - year : year, month, day};
        if (is_zero(moment_.date)) return month <= 12 && day <= 31 && !negative && !before_christ;
        return in_first_era(moment_.date).ok();
    }

    bool clock(int most_hour_digits) {
        const std::int64_t hours = digits(1, most_hour_digits);
        const std::int64_t minutes = take(':') ? sixtieths() : -1;
        const bool has_seconds = take(':');
        const std::int64_t seconds = has_seconds ? sixtieths() : 0;
        if (hours < 0 || minutes < 0 || seconds < 0) return false;
        moment_.seconds = (hours * 60 + minutes) * 60 + seconds;
        if (!has_seconds || !take('.')) return true;
        if (!at_digit()) return false;
        for (std::int64_t worth = nanos / 10; at_digit(); worth /= 10) {
            const std::int64_t digit = digits(1, 1);
            if (worth == 0 && digit != 0) return false;
            moment_.nanoseconds += digit * worth;
        }
        return true;
    }

    bool zone() {
        if (rest_.empty()) return true;
        take(' ');
        if (rest_ == "Z" || rest_ == "UTC" || rest_ == "GMT") {
            rest_ = {};
            return true;
        }
        const bool west = take('-');
        if (!west && !take('+')) return false;
        const std::int64_t hours = digits(2, 2);
        const std::int64_t minutes = take(':') || at_digit() ? sixtieths() : 0;
        const std::int64_t seconds = take(':') ? sixtieths() : 0;
        moment_.offset = ((hours * 60 + minutes) * 60 + seconds) * (west ? -1 : 1);
        return hours >= 0 && hours < 24 && minutes >= 0 && seconds >= 0;
    }

    std::string_view rest_;
    Moment moment_;
};

std::int64_t utc_seconds(const Moment& moment) {
    const Date& date = moment.date;
    return days_from_civil(date.year, date.month, date.day) * day_seconds + moment.seconds - moment.offset;
}

std::string_view write_timestamp(const Date& date, std::int64_t seconds, std::int64_t nanoseconds, bool zoned,
                                 Arena& arena) {
    Writer writer(arena);
    writer.date(date);
    writer.text(" ");
    writer.clock(seconds, nanoseconds);
    if (zoned) writer.text("+00:00");
    return writer.finish();
}

std::string_view write_utc(std::int64_t seconds, std::int64_t nanoseconds, bool zoned, Arena& arena) {
    return write_timestamp(civil_from_days(floor_divide(seconds, day_seconds)), floor_remainder(seconds, day_seconds),
                           nanoseconds, zoned, arena);
}

std::string_view write_time(bool negative, std::int64_t seconds, std::int64_t nanoseconds, Arena& arena) {
    Writer writer(arena);
    if (negative && (seconds != 0 || nanoseconds != 0)) writer.text("-");
    writer.clock(seconds, nanoseconds);
    return writer.finish();
}

std::string_view write_date(const Date& date, Arena& arena) {
    Writer writer(arena);
    writer.date(date);
    return writer.finish();
}

/// A minus sign, a zone or 24:00 can carry a year into one more digit than can be read again.
std::optional<std::string_view> if_year_fits(std::string_view written) {
    return written.find('-') <= most_year_digits ? std::optional(written) : std::nullopt;
}

int infinity_sign(std::string_view text) {
    if (equal_ignoring_case(text, "infinity") || equal_ignoring_case(text, "+infinity")) return 1;
    return equal_ignoring_case(text, "-infinity") ? -1 : 0;
}

auto sort_key(std::string_view text, TypeKind kind) {
    const Moment moment =
        (kind == TypeKind::Time ? Reader(text).time_of_day() : Reader(text).timestamp()).value_or(Moment{});
    const int sign = moment.negative ? -1 : 1;
    return std::tuple(infinity_sign(text), moment.date.year, moment.date.month, moment.date.day, sign * moment.seconds,
                      sign * moment.nanoseconds);
}

}  // namespace

std::int64_t days_from_civil(std::int64_t year, int month, int day) {
    const std::chrono::sys_days days(in_first_era({year, month, day}));
    return days.time_since_epoch().count() + floor_divide(year, 400) * era_days;
}

std::string_view date_from_days(std::int64_t days, Arena& arena) {
    // Far beyond any database's range, and it keeps the arithmetic from overflowing.
    constexpr std::int64_t most_days = std::int64_t{1} << 48;
    return write_date(civil_from_days(std::clamp(days, -most_days, most_days)), arena);
}

std::string_view time_from_ticks(std::int64_t ticks, std::int64_t per_second, Arena& arena) {
    const std::int64_t seconds = std::max(ticks / per_second, -INT64_MAX);
    return write_time(ticks < 0, std::abs(seconds), std::abs(ticks % per_second) * (nanos / per_second), arena);
}

std::string_view timestamp_from_ticks(std::int64_t ticks, std::int64_t per_second, bool zoned, Arena& arena) {
    return write_utc(floor_divide(ticks, per_second), floor_remainder(ticks, per_second) * (nanos / per_second), zoned,
                     arena);
}

std::optional<std::string_view> canonical(std::string_view text, TypeKind kind, Arena& arena) {
    const bool zoned = kind == TypeKind::TimestampTz;
    const std::optional<Moment> moment = kind == TypeKind::Time ? Reader(text).time_of_day() : Reader(text).timestamp();
    if (!moment) {
        const int sign = kind == TypeKind::Time ? 0 : infinity_sign(text);
        if (sign == 0) return std::nullopt;
        return sign > 0 ? "infinity" : "-infinity";
    }
    if (moment->offset != 0 && (!zoned || is_zero(moment->date))) return std::nullopt;
    if (kind == TypeKind::Time) return write_time(moment->negative, moment->seconds, moment->nanoseconds, arena);
    if (kind == TypeKind::Date) {
        if (moment->seconds != 0 || moment->nanoseconds != 0) return std::nullopt;
        return if_year_fits(write_date(moment->date, arena));
    }
    if (is_zero(moment->date) || (moment->offset == 0 && moment->seconds < day_seconds)) {
        return if_year_fits(write_timestamp(moment->date, moment->seconds, moment->nanoseconds, zoned, arena));
    }
    return if_year_fits(write_utc(utc_seconds(*moment), moment->nanoseconds, zoned, arena));
}

int places_of(std::string_view text) {
    const std::size_t point = text.find('.');
    if (point == std::string_view::npos) return 0;
    const char* const fraction = text.begin() + point + 1;
    const std::string_view digits(fraction, after_digits(fraction, text.end()));
    return static_cast<int>(digits.find_last_not_of('0') + 1);
}

std::string round(std::string_view text, int places) {
    if (places_of(text) <= places) return std::string(text);
    const std::size_t point = text.find('.');
    const std::size_t cut = point + 1 + static_cast<std::size_t>(places);
    const std::size_t start = text.find_last_not_of("0123456789:", point - 1) + 1;
    std::string clock(text.substr(start, cut - start));
    const bool ends_day = clock.starts_with("23:59:59.") && clock.find_first_not_of('9', 9) == std::string::npos;
    bool carries = text[cut] >= '5' && !ends_day;
    for (std::size_t at = clock.size(); carries && at-- > 0;) {
        if (!is_digit(clock[at])) continue;
        carries = clock[at] == (at > 0 && clock[at - 1] == ':' ? '5' : '9');
        clock[at] = carries ? '0' : static_cast<char>(clock[at] + 1);
    }
    if (places == 0) clock.pop_back();
    const std::string_view rest(after_digits(text.begin() + cut, text.end()), text.end());
    return std::string(text.substr(0, start)).append(carries ? "1" : "").append(clock).append(rest);
}

bool is_zero_date(std::string_view canonical_text) {
    return canonical_text.size() >= 10 &&
           (canonical_text.substr(4, 4) == "-00-" || canonical_text.substr(7, 3) == "-00");
}

std::optional<std::int64_t> to_micros(std::string_view text) {
    const std::optional<Moment> moment = Reader(text).timestamp();
    if (!moment || is_zero(moment->date)) return std::nullopt;
    const std::int64_t seconds = utc_seconds(*moment);
    if (std::abs(seconds) >= INT64_MAX / micros) return std::nullopt;
    return seconds * micros + moment->nanoseconds / (nanos / micros);
}

int compare(std::string_view a, std::string_view b, TypeKind kind) {
    const auto order = sort_key(a, kind) <=> sort_key(b, kind);
    return order < 0 ? -1 : static_cast<int>(order > 0);
}

std::int64_t now_micros() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

}  // namespace rh::time
