#include "support/codec.hpp"

#include <openssl/evp.h>

#include <array>
#include <boost/algorithm/hex.hpp>
#include <cstdint>

namespace rh {
namespace {

constexpr std::string_view base64_alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Below 0 for what is no digit.
int base64_digit(char c) {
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

}  // namespace

std::string to_hex(std::string_view bytes) {
    std::string hex(bytes.size() * 2, '\0');
    boost::algorithm::hex_lower(bytes.begin(), bytes.end(), hex.data());
    return hex;
}

std::optional<std::string> from_hex(std::string_view hex) {
    std::string bytes(hex.size() / 2, '\0');
    try {
        boost::algorithm::unhex(hex.begin(), hex.end(), bytes.data());
    } catch (const boost::algorithm::hex_decode_error&) {
        return std::nullopt;
    }
    return bytes;
}

std::string to_base64(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4, '\0');
    EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), reinterpret_cast<const unsigned char*>(bytes.data()),
                    static_cast<int>(bytes.size()));
    return text;
}

// Libraries pass over blanks and stray bits. Strictness is what tells base64 from a number's digits.
std::optional<std::string> from_base64(std::string_view text) {
    if (text.size() % 4 != 0) return std::nullopt;
    for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
    std::string result(text.size() * 3 / 4, '\0');
    char* next = result.data();
    std::uint32_t bits = 0;
    int held = 0;
    for (const char c : text) {
        const int digit = base64_digit(c);
        if (digit < 0) return std::nullopt;
        bits = bits << 6 | static_cast<std::uint32_t>(digit);
        held += 6;
        if (held >= 8) {
            held -= 8;
            *next++ = static_cast<char>(bits >> held);
        }
    }
    // No encoder leaves bits set in the padding, so such text is something else.
    if ((bits & ((1U << held) - 1)) != 0) return std::nullopt;
    return result;
}

}  // namespace rh
