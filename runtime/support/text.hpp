#pragma once

#include <span>
#include <string>
#include <string_view>

namespace rh {

std::string lower(std::string_view text);
std::string upper(std::string_view text);
std::string_view trim(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
bool lists(std::span<const std::string> names, std::string_view name);
std::string join(std::span<const std::string> parts, std::string_view separator = ", ");
/// `text` between two `mark`s, with each one inside it doubled, as SQL writes names and literals.
std::string enquote(std::string_view text, char mark);
/// `word` as a shell reads it back.
std::string shell_word(const std::string& word);

/// The known word that `word` is most likely a slip for; empty when none is near.
std::string nearest(std::string_view word, std::span<const std::string> known);

/// Shell-style matching with `*`, `?` and `[...]`.
bool matches_glob(std::string_view pattern, std::string_view text);

/// `text` with control characters and stray bytes escaped, for a terminal or a log.
std::string printable(std::string_view text);

}  // namespace rh
