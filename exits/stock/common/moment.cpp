#include "moment.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <limits>

namespace stock {
namespace {

constexpr std::int64_t second = 1'000'000'000;

std::int64_t floor_divide(std::int64_t number, std::int64_t by) {
    return number / by - (number % by < 0 ? 1 : 0);
}

/// From 1970 to the first of a month from 0 to 13. `timegm` would take a lock and read the zone.
std::int64_t days_before(std::int64_t year, int month) {
    // Years are counted from March, so that the leap day comes last.
    if (month < 3) --year;
    const int months = (month + 9) % 12;
    const std::int64_t leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
    return year * 365 + leap_days + (153 * months + 2) / 5 - 719'468;
}

class Scanner {
public:
    explicit Scanner(std::string_view text) : rest_(text) {}

    bool is_done() const { return is_sound_ && rest_.empty(); }

    bool take(std::string_view part) {
        if (rest_.substr(0, part.size()) != part) return false;
        rest_.remove_prefix(part.size());
        return true;
    }

    void expect(std::string_view part) { is_sound_ = take(part) && is_sound_; }

    int number(std::size_t least_digits, std::size_t most_digits, int largest) {
        int value = 0;
        std::size_t digits = 0;
        for (; digits < most_digits && at_digit(); ++digits) value = value * 10 + take_digit();
        if (digits < least_digits || value > largest) is_sound_ = false;
        return value;
    }

    Moment clock(int largest_hour) {
        Moment moment;
        moment.seconds = std::int64_t{number(1, 3, largest_hour)} * 3600;
        expect(":");
        moment.seconds += std::int64_t{number(2, 2, 59)} * 60;
        if (take(":")) moment.seconds += number(2, 2, 59);
        if (!take(".")) return moment;
        for (std::int64_t unit = second / 10; unit > 0 && at_digit(); unit /= 10) {
            moment.nanoseconds += unit * take_digit();
        }
        return moment;
    }

    /// Seconds east of UTC.
    int zone() {
        const bool is_west = take("-");
        if (!is_west && !take("+")) {
            take("Z");
            return 0;
        }
        int offset = number(2, 2, 23) * 3600;
        if (take(":") || at_digit()) offset += number(2, 2, 59) * 60;
        return is_west ? -offset : offset;
    }

private:
    bool at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }
    int take_digit() {
        const int digit = rest_[0] - '0';
        rest_.remove_prefix(1);
        return digit;
    }

    std::string_view rest_;
    bool is_sound_ = true;
};

}  // namespace

std::optional<Moment> parse_timestamp(std::string_view text) {
    if (text == "infinity") return Moment{std::numeric_limits<std::int64_t>::max()};
    if (text == "-infinity") return Moment{std::numeric_limits<std::int64_t>::min()};
    const bool is_bc = text.size() > 3 && text.substr(text.size() - 3) == " BC";
    Scanner scanner(text.substr(0, text.size() - (is_bc ? 3 : 0)));

    const int digits = scanner.number(4, 7, 9'999'999);
    const int year = is_bc ? 1 - digits : digits;
    scanner.expect("-");
    const int month = scanner.number(2, 2, 12);
    scanner.expect("-");
    const int day = scanner.number(2, 2, 31);

    Moment moment;
    if (scanner.take(" ") || scanner.take("T")) {
        moment = scanner.clock(24);
        moment.seconds -= scanner.zone();
    }
    // MariaDB's zero dates are real values, and sort just before the first month or day.
    const std::int64_t days = days_before(year, month) + day - 1;
    if (!scanner.is_done() || (month != 0 && days >= days_before(year, month + 1))) return {};
    moment.seconds += days * 86'400;
    return moment;
}

std::optional<Moment> parse_time(std::string_view text) {
    Scanner scanner(text);
    const bool is_negative = scanner.take("-");
    const Moment moment = scanner.clock(999);
    if (!scanner.is_done()) return {};
    return is_negative ? Moment{-moment.seconds, -moment.nanoseconds} : moment;
}

Moment moment_of(const rowhook::Call& call) {
    std::int64_t micros = call.journal().timestamp;
    if (micros == 0) {
        const auto now = std::chrono::system_clock::now().time_since_epoch();
        micros = std::chrono::duration_cast<std::chrono::microseconds>(now).count();
    }
    const std::int64_t seconds = floor_divide(micros, 1'000'000);
    return {seconds, (micros - seconds * 1'000'000) * 1000};
}

std::string_view MomentPrinter::operator()(Moment moment) {
    if (text_.empty() || moment.seconds != seconds_) {
        const std::time_t seconds = seconds_ = moment.seconds;
        std::tm parts = {};
        gmtime_r(&seconds, &parts);
        char whole[40];
        whole_size_ = std::strftime(whole, sizeof whole, type_ == rowhook::Type::date ? "%F" : "%F %T", &parts);
        text_.assign(whole, whole_size_);
    }
    if (type_ == rowhook::Type::date) return text_;

    text_.resize(whole_size_);
    text_ += '.';
    std::int64_t unit = second / 10;
    for (int digit = 0; digit < precision_ && unit > 0; ++digit, unit /= 10)
        text_ += static_cast<char>('0' + moment.nanoseconds / unit % 10);
    text_.erase(text_.find_last_not_of('0') + 1);
    if (text_.back() == '.') text_.pop_back();
    if (type_ != rowhook::Type::timestamp) text_ += "+00:00";
    return text_;
}

}  // namespace stock
