#pragma once

#include <string_view>

namespace rh::cli {

/// From here on only `print_as_json` reaches standard output. What exits and their children print there goes to
/// standard error.
void reserve_output_for_json();
/// Prints a command's result as a line.
void print_as_json(std::string_view json);

/// Fails where the results could not be written.
void flush_results();

}  // namespace rh::cli
