#include "model/conversion/interval.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/types/conform.hpp"
#include "model/types/time.hpp"
#include "support/digits.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

__extension__ using Nanoseconds = __int128;

constexpr std::int64_t minute_seconds = 60;
constexpr std::int64_t hour_seconds = 3600;
constexpr std::int64_t day_seconds = 86'400;

struct Unit {
    std::string_view names;  ///< Each between blanks, in the singular.
    int months = 0;
    int days = 0;
    std::int64_t seconds = 0;
};

constexpr Unit year_unit{" year yr y ", 12};
constexpr Unit month_unit{" month mon ", 1};
constexpr Unit week_unit{" week w ", 0, 7};
constexpr Unit day_unit{" day d ", 0, 1};
constexpr Unit hour_unit{" hour hr h ", 0, 0, hour_seconds};
constexpr Unit minute_unit{" minute min m ", 0, 0, minute_seconds};
constexpr Unit second_unit{" second sec s ", 0, 0, 1};

const Unit* unit_named(std::string_view word) {
    if (word.size() > 2 && word.ends_with('s')) word.remove_suffix(1);
    const std::string blanked = " " + std::string(word) + " ";
    for (const Unit* unit : {&year_unit, &month_unit, &week_unit, &day_unit, &hour_unit, &minute_unit, &second_unit}) {
        if (unit->names.find(blanked) != std::string_view::npos) return unit;
    }
    return nullptr;
}

/// The three parts that a server keeps apart. Each reader is false where the text is not of its form.
struct Span {
    Nanoseconds months = 0;
    Nanoseconds days = 0;
    Nanoseconds clock = 0;

    bool add(std::string_view number, const Unit& unit, bool is_negated = false) {
        constexpr std::size_t most_places = 9;
        const int sign = number.starts_with('-') != is_negated ? -1 : 1;
        if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
        const std::size_t point = std::min(number.find('.'), number.size());
        std::string places(number.substr(std::min(point + 1, number.size())));
        if (places.find_first_not_of('0', most_places) != std::string::npos) return false;
        places.resize(most_places, '0');
        const auto whole = whole_number<std::uint64_t>(number.substr(0, point));
        const auto fraction = whole_number<std::uint64_t>(places);
        // A part of a month is no exact number of days.
        if (!whole || !fraction || (*fraction != 0 && unit.months != 0)) return false;
        months += Nanoseconds{*whole} * unit.months * sign;
        days += Nanoseconds{*whole} * unit.days * sign;
        clock += (Nanoseconds{*whole} * unit.seconds * time::nanos +
                  Nanoseconds{*fraction} * (unit.seconds + unit.days * day_seconds)) *
                 sign;
        return true;
    }

    /// `p1y2m3dt4h5m6.5s`, in lower case.
    bool read_iso(std::string_view rest) {
        bool is_in_clock = false;
        for (rest.remove_prefix(1); !rest.empty();) {
            const std::size_t end = rest.find_first_not_of("-+.0123456789");
            if (end == std::string_view::npos) return false;
            const Unit* const unit = rest[end] == 'm' && !is_in_clock ? &month_unit : unit_named(rest.substr(end, 1));
            if (end == 0 && rest[0] == 't') {
                is_in_clock = true;
            } else if (unit == nullptr || !add(rest.substr(0, end), *unit)) {
                return false;
            }
            rest.remove_prefix(end + 1);
        }
        return true;
    }

    /// `-04:05:06.5`, or `1-2` for years and months.
    bool read_joined(std::string_view word, char mark, std::initializer_list<const Unit*> units) {
        const bool is_negative = word.starts_with('-');
        if (is_negative || word.starts_with('+')) word.remove_prefix(1);
        for (const Unit* unit : units) {
            const std::size_t end = word.find(mark);
            // A server reads `1:02.5` as minutes and seconds.
            const bool may_have_fraction = unit == &second_unit;
            const std::string_view part = word.substr(0, end);
            if ((!may_have_fraction && part.find('.') != std::string_view::npos) || !add(part, *unit, is_negative))
                return false;
            if (end == std::string_view::npos) return true;
            word.remove_prefix(end + 1);
        }
        return false;
    }

    bool read_words(const std::vector<std::string_view>& words) {
        bool has_units = false;
        for (std::size_t at = 0; at < words.size(); ++at) {
            const std::string_view word = words[at];
            const std::string_view next = at + 1 < words.size() ? words[at + 1] : "";
            bool is_read = false;
            if (const Unit* const unit = unit_named(next)) {
                is_read = add(word, *unit);
                has_units = true;
                ++at;
            } else if (word.find(':') != std::string_view::npos) {
                is_read = read_joined(word, ':', {&hour_unit, &minute_unit, &second_unit});
            } else if (word.find('-', 1) != std::string_view::npos) {
                is_read = read_joined(word, '-', {&year_unit, &month_unit});
            } else {
                // A number alone has no unit, unless it counts the days before a time.
                is_read = word == "0" || word == "@" || word == "ago" ||
                          (next.find(':') != std::string_view::npos && add(word, day_unit));
            }
            if (!is_read) return false;
        }
        // In standard SQL the sign of `-1 2:03:04` is that of all parts, and in PostgreSQL that of the first.
        return has_units || words.size() == 1 || !words[0].starts_with('-') || !is_digit(words.back()[0]);
    }
};

std::optional<Span> read_span(std::string_view text) {
    Span span;
    if (text.starts_with('p')) return text.size() > 2 && span.read_iso(text) ? std::optional(span) : std::nullopt;
    std::vector<std::string_view> words;
    while (!(text = trim(text)).empty()) text.remove_prefix(words.emplace_back(text.substr(0, text.find(' '))).size());
    return !words.empty() && span.read_words(words) ? std::optional(span) : std::nullopt;
}

bool keeps_all_of(const Span& span, const Type& type) {
    constexpr int microseconds = 6;
    const std::string_view name = type.spelling;
    if (name.ends_with(" year") && span.months % year_unit.months != 0) return false;
    if (name.ends_with(" year") || name.ends_with(" month")) return span.days == 0 && span.clock == 0;
    if (name.ends_with(" day")) return span.clock == 0;
    std::int64_t step = time::nanos;
    if (name.ends_with(" hour") || name.ends_with(" minute")) {
        step *= name.ends_with(" hour") ? hour_seconds : minute_seconds;
    } else {
        for (int place = type.limit == Type::unset ? microseconds : std::min(type.limit, microseconds); place > 0;
             --place)
            step /= 10;
    }
    return span.clock % step == 0;
}

}  // namespace

void require_interval(Value value, const Column& column) {
    const std::string text = lower(value.as_string());
    if (text == "infinity" || text == "-infinity") return;
    const std::optional<Span> span = read_span(text);
    if (!span) refuse_value(column, value, "is not an interval with units, such as `1 day 02:00:00` or `P1DT2H`");
    if (!keeps_all_of(*span, column.type))
        refuse_value(column, value, "would be rounded or cut", "declare it `interval`");
}

}  // namespace rh
