#include "text.hpp"

#include <algorithm>
#include <clocale>
#include <cwctype>

#include "../common/names.hpp"

namespace stock {
namespace {

char32_t lower_case_of(char32_t character) {
    static const locale_t unicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    if (unicode == nullptr) throw rowhook::Error("RHEXIT", "the mask needs the locale C.UTF-8; install it");
    return ::towlower_l(character, unicode);
}

void append_character(std::string& utf8, char32_t character) {
    const unsigned tail = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    constexpr char32_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    utf8 += static_cast<char>(leads[tail] | character >> (6 * tail));
    for (unsigned left = tail; left > 0; --left) utf8 += static_cast<char>(0x80 | (character >> (6 * left - 6) & 0x3F));
}

}  // namespace

std::size_t count_characters(std::string_view utf8) {
    return static_cast<std::size_t>(std::count_if(utf8.begin(), utf8.end(), starts_character));
}

char32_t take_character(std::string_view utf8, std::size_t& at) {
    char32_t character = static_cast<unsigned char>(utf8[at++]);
    if (character < 0x80) return character;
    character &= character < 0xE0 ? 0x1F : character < 0xF0 ? 0x0F : 0x07;
    while (at < utf8.size() && !starts_character(utf8[at])) character = character << 6 | (utf8[at++] & 0x3F);
    return character;
}

std::string_view fold_case(std::string_view utf8, std::string& buffer) {
    buffer.clear();
    for (std::size_t at = 0; at < utf8.size();) {
        const char32_t character = take_character(utf8, at);
        if (character >= 0x80) {
            append_character(buffer, lower_case_of(character));
        } else {
            buffer += static_cast<char>(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
        }
    }
    return buffer;
}

bool has_type(const rowhook::Column& column, std::string_view type_name) {
    const std::string_view own = column.type_name();
    return column.type() == rowhook::Type::other && lower(own.substr(own.rfind('.') + 1)) == type_name;
}

std::string_view text_in(const rowhook::Image& image, const rowhook::Column& column) {
    const std::string_view text = image.get<std::string_view>(column.index()).value_or("");
    return column.type() == rowhook::Type::char_ ? text.substr(0, text.find_last_not_of(' ') + 1) : text;
}

}  // namespace stock
