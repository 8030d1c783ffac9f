#pragma once

#include <cstddef>
#include <string_view>

namespace rh {

bool is_utf8(std::string_view text);
/// The bytes of the character that `text` starts with; 0 where that is not UTF-8.
std::size_t character_size(std::string_view text);
std::size_t count_characters(std::string_view utf8);
/// The longest prefix of at most `bytes` that ends at a character's edge.
std::string_view cut_at_character(std::string_view utf8, std::size_t bytes);

}  // namespace rh
