#pragma once

#include <string>

#include "formats/json/json.hpp"

namespace rh {

/// Appends the text of a value that was not parsed from any. Its strings must be UTF-8.
void print_json(const Json& value, std::string& out);

}  // namespace rh
