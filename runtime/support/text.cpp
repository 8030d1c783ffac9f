#include "support/text.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

namespace rh {
namespace {

char lower_letter(char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

bool continues_character(char c) {
    return (static_cast<unsigned char>(c) & 0xC0) == 0x80;
}

/// The bytes of the character that `text` starts with; 0 where that is not UTF-8.
std::size_t character_size(std::string_view text) {
    const auto first = static_cast<unsigned char>(text[0]);
    if (first < 0x80) return 1;
    const std::size_t size = first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : 2;
    if (first < 0xC2 || first > 0xF4 || text.size() < size) return 0;
    if (!std::all_of(text.begin() + 1, text.begin() + size, continues_character)) return 0;
    const auto second = static_cast<unsigned char>(text[1]);
    const bool overlong = (first == 0xE0 && second < 0xA0) || (first == 0xF0 && second < 0x90);
    const bool unassignable = (first == 0xED && second > 0x9F) || (first == 0xF4 && second > 0x8F);
    return overlong || unassignable ? 0 : size;
}

bool is_ascii(std::string_view text) {
    std::uint64_t all_bits = 0;
    for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
        std::memcpy(&word, text.data(), sizeof word);
        all_bits |= word;
    }
    for (const char c : text) all_bits |= static_cast<unsigned char>(c);
    return (all_bits & 0x8080'8080'8080'8080) == 0;
}

/// Edits between two words, where swapping neighbours is one.
std::size_t distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> older(b.size() + 1), previous(b.size() + 1), current(b.size() + 1);
    std::iota(previous.begin(), previous.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        current[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            current[j] = std::min({previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (a[i - 1] != b[j - 1])});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                current[j] = std::min(current[j], older[j - 2] + 1);
            }
        }
        older.swap(previous);
        previous.swap(current);
    }
    return previous[b.size()];
}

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

int hex_digit(char c) {
    c = lower_letter(c);
    if (c >= '0' && c <= '9') return c - '0';
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

}  // namespace

std::string lower(std::string_view text) {
    std::string result(text);
    std::transform(result.begin(), result.end(), result.begin(), lower_letter);
    return result;
}

std::string_view trim(std::string_view text) {
    const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
    return a.size() == b.size() &&
           std::equal(a.begin(), a.end(), b.begin(), [](char x, char y) { return lower_letter(x) == lower_letter(y); });
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
    std::string result;
    for (const std::string& part : parts) {
        if (&part != parts.data()) result += separator;
        result += part;
    }
    return result;
}

std::string enquote(std::string_view text, char mark) {
    std::string quoted(1, mark);
    for (const char c : text) quoted.append(c == mark ? 2 : 1, c);
    return quoted += mark;
}

std::string nearest(std::string_view word, std::span<const std::string> known) {
    const std::string folded = lower(word.substr(0, 200));
    std::size_t least = std::max<std::size_t>(2, folded.size() / 2) + 1;
    std::string best;
    for (const std::string& candidate : known) {
        const std::size_t edits = distance(folded, lower(candidate));
        if (edits < least && edits < std::max(folded.size(), candidate.size())) {
            least = edits;
            best = candidate;
        }
    }
    return best;
}

bool matches_glob(std::string_view pattern, std::string_view text) {
    return fnmatch(std::string(pattern).c_str(), std::string(text).c_str(), FNM_NOESCAPE) == 0;
}

bool is_utf8(std::string_view text) {
    if (is_ascii(text)) return true;
    while (!text.empty()) {
        const std::size_t size = character_size(text);
        if (size == 0) return false;
        text.remove_prefix(size);
    }
    return true;
}

std::size_t count_characters(std::string_view utf8) {
    return utf8.size() - static_cast<std::size_t>(std::count_if(utf8.begin(), utf8.end(), continues_character));
}

std::string_view cut_at_character(std::string_view utf8, std::size_t bytes) {
    if (utf8.size() <= bytes) return utf8;
    while (bytes > 0 && continues_character(utf8[bytes])) --bytes;
    return utf8.substr(0, bytes);
}

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const std::size_t size = character_size(text);
        const auto first = static_cast<unsigned char>(text[0]);
        if (first == '\n') {
            result += "\\n";
        } else if (size == 0 || first < 0x20 || first == 0x7F) {
            result += fmt::format("\\x{:02x}", first);
        } else {
            result += text.substr(0, size);
        }
        text.remove_prefix(std::max<std::size_t>(size, 1));
    }
    return result;
}

void append_json_string(std::string& out, std::string_view text) {
    out += '"';
    while (!text.empty()) {
        const std::size_t size = character_size(text);
        const char first = text[0];
        if (size == 0) {
            out += "\xEF\xBF\xBD";
        } else if (size > 1) {
            out += text.substr(0, size);
        } else if (first == '"' || first == '\\') {
            out += {'\\', first};
        } else if (first == '\n') {
            out += "\\n";
        } else if (first < 0x20 || first == 0x7F) {
            out += fmt::format("\\u{:04x}", static_cast<int>(first));
        } else {
            out += first;
        }
        text.remove_prefix(std::max<std::size_t>(size, 1));
    }
    out += '"';
}

std::string json_string(std::string_view text) {
    std::string result;
    append_json_string(result, text);
    return result;
}

std::string to_hex(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string result;
    result.reserve(bytes.size() * 2);
    for (const unsigned char byte : bytes) result += {digits[byte >> 4], digits[byte & 15]};
    return result;
}

std::optional<std::string> from_hex(std::string_view hex) {
    if (hex.size() % 2 != 0) return std::nullopt;
    std::string result(hex.size() / 2, '\0');
    for (std::size_t i = 0; i < result.size(); ++i) {
        const int high = hex_digit(hex[2 * i]);
        const int low = hex_digit(hex[2 * i + 1]);
        if (high < 0 || low < 0) return std::nullopt;
        result[i] = static_cast<char>(high * 16 + low);
    }
    return result;
}

std::string to_base64(std::string_view bytes) {
    std::string result;
    std::uint32_t bits = 0;
    int held = 0;
    for (const unsigned char byte : bytes) {
        bits = bits << 8 | byte;
        for (held += 8; held >= 6; held -= 6) result += base64_alphabet[bits >> (held - 6) & 63];
    }
    if (held > 0) result += base64_alphabet[bits << (6 - held) & 63];
    return result.append((4 - result.size() % 4) % 4, '=');
}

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
