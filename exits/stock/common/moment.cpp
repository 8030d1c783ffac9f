#include "moment.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <limits>

namespace stock {
namespace {

constexpr std::int64_t second = 1'000'000'000;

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

    std::tm date = {};
    const int year = scanner.number(4, 7, 9'999'999);
    date.tm_year = (is_bc ? 1 - year : year) - 1900;
    scanner.expect("-");
    const int month = scanner.number(2, 2, 12);
    date.tm_mon = month - 1;
    scanner.expect("-");
    const int day = date.tm_mday = scanner.number(2, 2, 31);

    Moment moment;
    if (scanner.take(" ") || scanner.take("T")) {
        moment = scanner.clock(24);
        moment.seconds -= scanner.zone();
    }
    moment.seconds += timegm(&date);
    // timegm has moved a day that the month lacks. MariaDB's zero dates are real values, and sort where it puts them.
    if (!scanner.is_done() || (month != 0 && day != 0 && date.tm_mday != day)) return {};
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
    if (const std::optional<std::string_view> text = call.changed_at()) return parse_timestamp(*text).value();
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    const std::int64_t micros = std::chrono::duration_cast<std::chrono::microseconds>(now).count();
    return {micros / 1'000'000, micros % 1'000'000 * 1000};
}

std::string to_text(Moment moment, rowhook::Type type, int precision) {
    const std::time_t seconds = moment.seconds;
    std::tm parts = {};
    gmtime_r(&seconds, &parts);
    char whole[40];
    std::string text(whole, std::strftime(whole, sizeof whole, type == rowhook::Type::date ? "%F" : "%F %T", &parts));
    if (type == rowhook::Type::date) return text;

    std::string fraction = std::to_string(second + moment.nanoseconds).substr(1, static_cast<std::size_t>(precision));
    fraction.erase(fraction.find_last_not_of('0') + 1);
    if (!fraction.empty()) text += "." + fraction;
    return type == rowhook::Type::timestamp ? text : text + "+00:00";
}

}  // namespace stock
