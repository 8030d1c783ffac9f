#include "sources/postgres/server/lsn.hpp"

#include <algorithm>
#include <bit>
#include <charconv>

namespace rh::postgres {
namespace {

constexpr std::size_t longest_lsn = 17;

char* write_hex(char* out, std::uint32_t number) {
    for (int shift = (std::max(32 - std::countl_zero(number), 1) - 1) / 4 * 4; shift >= 0; shift -= 4) {
        *out++ = "0123456789ABCDEF"[number >> shift & 15];
    }
    return out;
}

char* write_lsn(char* out, Lsn lsn) {
    out = write_hex(out, static_cast<std::uint32_t>(lsn >> 32));
    *out++ = '/';
    return write_hex(out, static_cast<std::uint32_t>(lsn));
}

}  // namespace

Lsn parse_lsn(std::string_view text) {
    const char* const end = text.data() + text.size();
    Lsn high = 0;
    Lsn low = 0;
    const char* const slash = std::from_chars(text.data(), end, high, 16).ptr;
    if (slash != end) std::from_chars(slash + 1, end, low, 16);
    return high << 32 | low;
}

std::string format_lsn(Lsn lsn) {
    char text[longest_lsn];
    return {text, write_lsn(text, lsn)};
}

const char* format_lsn(Lsn lsn, Arena& arena) {
    char* const text = arena.allocate(longest_lsn + 1);
    *write_lsn(text, lsn) = '\0';
    return text;
}

}  // namespace rh::postgres
