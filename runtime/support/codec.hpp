#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rh {

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view hex);
std::string to_base64(std::string_view bytes);
/// Takes the standard and the URL-safe alphabet, padded to a multiple of four.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace rh
