#pragma once

#include <string_view>

/// Lines on standard error. Control characters are escaped, so users' text cannot forge a line.
namespace rh::log {

void info(std::string_view text);
void warning(std::string_view text);
void error(std::string_view text);

}  // namespace rh::log
