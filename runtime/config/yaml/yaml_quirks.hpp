#pragma once

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>

#include <string>
#include <string_view>

#include "config/limits.hpp"
#include "config/yaml/node.hpp"

/// Every way in which yaml-cpp is worked around.
namespace rh {

/// What yaml-cpp is given in place of `written`, line for line. Scalars then need `restore_references`.
std::string text_for_parser(std::string_view written, const std::string& path, const Limits& limits);
std::string restore_references(std::string text);

void parse_documents(const std::string& text, const std::string& path, YAML::EventHandler& handler);

/// The event of a null drops its spelling. Empty where nothing was written.
std::string spelling_of_null(std::string_view text, const YAML::Mark& mark, bool is_value);

/// Inside braces YAML ends `type: decimal(12,2)` at the comma, and makes `2)` a key with no value.
bool continues_type(const Node& before, const Node& entry);

}  // namespace rh
