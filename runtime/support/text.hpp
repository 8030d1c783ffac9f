#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace rh {

std::string lower(std::string_view text);
std::string_view trim(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string join(std::span<const std::string> parts, std::string_view separator = ", ");
/// `text` between two `mark`s, with each one inside it doubled, as SQL writes names and literals.
std::string enquote(std::string_view text, char mark);

/// The known word that `word` is most likely a slip for; empty when none is near.
std::string nearest(std::string_view word, std::span<const std::string> known);

/// Shell-style matching with `*`, `?` and `[...]`.
bool matches_glob(std::string_view pattern, std::string_view text);

bool is_utf8(std::string_view text);
std::size_t count_characters(std::string_view utf8);
/// The longest prefix of at most `bytes` that ends at a character's edge.
std::string_view cut_at_character(std::string_view utf8, std::size_t bytes);

/// `text` with control characters and stray bytes escaped, for a terminal or a log.
std::string printable(std::string_view text);
/// Appends `text` as a quoted JSON string. A byte that is not UTF-8 becomes U+FFFD.
void append_json_string(std::string& out, std::string_view text);
std::string json_string(std::string_view text);

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view hex);
std::string to_base64(std::string_view bytes);
/// Takes the standard and the URL-safe alphabet, padded to a multiple of four.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace rh
