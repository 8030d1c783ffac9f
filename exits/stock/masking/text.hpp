#pragma once

#include <cstddef>
#include <rowhook/exit.hpp>
#include <string>
#include <string_view>

namespace stock {

inline bool starts_character(char byte) {
    return (byte & 0xC0) != 0x80;
}

std::size_t count_characters(std::string_view utf8);
/// The character at `at`, which is moved past it.
char32_t take_character(std::string_view utf8, std::size_t& at);
/// In lower case, as `citext` compares it. The result is in `buffer`.
std::string_view fold_case(std::string_view utf8, std::string& buffer);

/// Whether it has a type that rowhook carries as text, of this name and in any schema.
bool has_type(const rowhook::Column& column, std::string_view type_name);
/// A value that is not NULL, without the blanks that pad a `char(n)`.
std::string_view text_in(const rowhook::Image& image, const rowhook::Column& column);

}  // namespace stock
