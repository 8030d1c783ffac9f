#pragma once

#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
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

/// For a little-endian machine. Neighbours are joined into pairs, fours and the whole, all in one word.
inline std::optional<std::uint32_t> eight_digits(const char* first) {
    std::uint64_t word = 0;
    std::memcpy(&word, first, sizeof word);
    word ^= 0x3030'3030'3030'3030;
    if ((((word + 0x7676'7676'7676'7676) | word) & 0x8080'8080'8080'8080) != 0) return std::nullopt;
    word = (word * 10 + (word >> 8)) & 0x00FF'00FF'00FF'00FF;
    word = (word * 100 + (word >> 16)) & 0x0000'FFFF'0000'FFFF;
    return static_cast<std::uint32_t>(word * 10'000 + (word >> 32));
}

/// As `std::from_chars`, but quicker: it looks for overflow only in a number that is long enough to have one.
template <class Number>
[[gnu::always_inline]] inline std::from_chars_result read_leading_number(std::string_view text, Number& number) {
    static_assert(sizeof(Number) == sizeof(std::int64_t));
    constexpr std::ptrdiff_t safe_digits = 18;
    const char* const end = text.data() + text.size();
    const char* next = text.data();
    std::uint64_t sum = 0;
    for (; std::endian::native == std::endian::little && end - next >= 8; next += 8) {
        const std::optional<std::uint32_t> eight = eight_digits(next);
        if (!eight) break;
        sum = sum * 100'000'000 + *eight;
    }
    for (; next != end && is_digit(*next); ++next) sum = sum * 10 + static_cast<unsigned char>(*next - '0');
    if (next == text.data() || next - text.data() > safe_digits) return std::from_chars(text.data(), end, number);
    number = static_cast<Number>(sum);
    return {next, std::errc()};
}

/// Nothing unless all of `text` is digits, perhaps after a minus, and the number fits.
template <class Number = std::int64_t>
std::optional<Number> whole_number(std::string_view text) {
    Number number = 0;
    const std::from_chars_result read = read_leading_number(text, number);
    if (read.ec != std::errc() || read.ptr != text.data() + text.size()) return std::nullopt;
    return number;
}

}  // namespace rh
