#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rh {

constexpr bool is_digit(char c) {
    return static_cast<unsigned char>(c - '0') < 10;
}

constexpr const char* after_digits(const char* next, const char* end) {
    while (next != end && is_digit(*next)) ++next;
    return next;
}

/// Nothing unless all of `text` is digits, perhaps after a minus, and the number fits.
template <class Number = std::int64_t>
std::optional<Number> whole_number(std::string_view text) {
    Number number = 0;
    const std::from_chars_result read = std::from_chars(text.data(), text.data() + text.size(), number);
    if (read.ec != std::errc() || read.ptr != text.data() + text.size()) return std::nullopt;
    return number;
}

}  // namespace rh
