#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/limits.hpp"
#include "config/yaml/node.hpp"
#include "support/error.hpp"

namespace rh {

/// These give the one document of a file. They give nothing, and add an error, where it cannot be parsed, is empty or
/// passes a limit. They can also add errors and still give a tree, as for a key that is given twice.
std::optional<Node> load_yaml(const std::string& path, const Limits& limits, Problems& problems);
/// `text` is UTF-8 with `\n` line ends; `path` is for messages.
std::optional<Node> parse_yaml(std::string_view text, const std::string& path, const Limits& limits,
                               Problems& problems);

/// Adds a failure unless it is there already: an alias or a shared definition is read once for each use.
void add_problem(std::vector<Failure>& list, std::string place, std::string cause, std::string advice);

/// Users' text in backticks for a message, or a stand-in where it looks as if it could hold a password.
std::string shown(std::string_view text);

/// The length of the `${NAME}` that `text` starts with; 0 where it starts with none.
std::size_t reference_length(std::string_view text);

}  // namespace rh
