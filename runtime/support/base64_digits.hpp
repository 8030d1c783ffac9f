#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rh {

constexpr std::string_view base64_alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Below 0 for what is no digit.
inline int base64_digit(char c) {
    static constexpr auto digits = [] {
        std::array<signed char, 256> all{};
        all.fill(-1);
        for (signed char digit = 0; const unsigned char letter : base64_alphabet) all[letter] = digit++;
        // The alphabet for URLs.
        all['-'] = all['+'];
        all['_'] = all['/'];
        return all;
    }();
    return digits[static_cast<unsigned char>(c)];
}

/// The base64 of 1 to 7 bytes, as a big-endian two's complement integer. Nothing for all other text.
inline std::optional<std::int64_t> small_integer_from_base64(std::string_view text) {
    constexpr std::size_t most_digits = 10;
    if (text.empty() || text.size() % 4 != 0) return std::nullopt;
    if (text.back() == '=') text.remove_suffix(text[text.size() - 2] == '=' ? 2 : 1);
    if (text.size() > most_digits) return std::nullopt;
    std::uint64_t bits = 0;
    int faults = 0;
    for (const char c : text) {
        const int digit = base64_digit(c);
        faults |= digit;
        bits = bits << 6 | static_cast<std::uint64_t>(digit);
    }
    const std::size_t held = text.size() * 6;
    if (faults < 0 || (bits & ((1U << held % 8) - 1)) != 0) return std::nullopt;
    return static_cast<std::int64_t>(bits << (64 - held)) >> (64 - held + held % 8);
}

}  // namespace rh
