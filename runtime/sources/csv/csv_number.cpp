#include <algorithm>

#include "sources/csv/csv_spelling.hpp"
#include "support/digits.hpp"

namespace rh {
namespace {

constexpr std::string_view unicode_minus = "\u2212";

std::size_t skip_digits(std::string_view& text) {
    const auto count = static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), is_digit) - text.begin());
    text.remove_prefix(count);
    return count;
}

bool take(std::string_view& text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    if (found) text.remove_prefix(prefix.size());
    return found;
}

/// What stands between the thousands, if `text` starts with such a thing.
std::string_view grouping_at(std::string_view text, char mark) {
    if (text.empty() || text.front() == mark) return {};
    for (const std::string_view grouping : {",", ".", " ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"}) {
        if (text.starts_with(grouping)) return grouping;
    }
    return {};
}

/// Groups have three digits; in India all but the last have two.
bool take_groups(std::string_view& text, std::string_view grouping, std::size_t leading) {
    std::size_t middle = 0;
    while (take(text, grouping)) {
        const std::size_t count = skip_digits(text);
        if (!text.starts_with(grouping)) return count == 3;
        if (middle == 0) middle = count;
        if (count != middle || leading > count || !(count == 3 || (count == 2 && grouping == ","))) return false;
    }
    return false;
}

bool is_number(std::string_view text, char mark) {
    if (!take(text, "-") && !take(text, "+")) take(text, unicode_minus);
    const bool starts_with_zero = text.starts_with('0');
    std::size_t digits = skip_digits(text);
    if (const std::string_view grouping = grouping_at(text, mark); !grouping.empty()) {
        if (digits == 0 || digits > 3 || starts_with_zero || !take_groups(text, grouping, digits)) return false;
    }
    if (take(text, {&mark, 1})) digits += skip_digits(text);
    return digits > 0 && text.empty();
}

/// A number with an exponent has no grouping.
bool is_scientific(std::string_view text, char mark) {
    if (!take(text, "-") && !take(text, "+")) take(text, unicode_minus);
    std::size_t digits = skip_digits(text);
    if (take(text, {&mark, 1})) digits += skip_digits(text);
    if (digits == 0 || !(take(text, "e") || take(text, "E"))) return false;
    if (!take(text, "-")) take(text, "+");
    return skip_digits(text) > 0 && text.empty();
}

}  // namespace

Readings number_readings(std::string_view text) {
    Readings readings;
    if (is_number(text, '.') || is_scientific(text, '.')) readings.possible |= decimal_point;
    if (is_number(text, ',') || is_scientific(text, ',')) readings.possible |= decimal_comma;
    readings.differ = readings.possible == either_convention && text.find_first_of(".,") != std::string_view::npos;
    return readings;
}

void respell_number(std::string_view text, Conventions convention, std::string& out) {
    const char mark = convention == decimal_comma ? ',' : '.';
    out = take(text, unicode_minus) ? "-" : "";
    for (const char c : text) {
        if (c == mark) {
            out += '.';
        } else if (is_digit(c) || c == '-' || c == '+' || c == 'e' || c == 'E') {
            out += c;
        }
    }
}

}  // namespace rh
