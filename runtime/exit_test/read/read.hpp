#pragma once

#include <string>
#include <vector>

#include "exit_test/case.hpp"
#include "support/error.hpp"

namespace rh::exit_test {

/// These add all that is wrong to `problems`. The cases can be run only if no error was added.
std::vector<Case> load_cases(const std::string& path, Problems& problems);
/// `path` is for messages, and relative paths start beside it.
std::vector<Case> parse_cases(std::string_view text, const std::string& path, Problems& problems);

}  // namespace rh::exit_test
