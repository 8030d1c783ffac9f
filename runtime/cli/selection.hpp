#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "config/config.hpp"
#include "support/error.hpp"

namespace rh::cli {

void log_problems(const Problems& problems);

/// Throws a usage error after logging all that is wrong with the file.
Config read_config(const std::string& path);

enum class Nested { Excluded, Included };

/// Those that `--subscription` names, or all.
std::vector<const MapConfig*> chosen_maps(const Config& config, const Arguments& arguments,
                                          Nested nested = Nested::Excluded);

/// Whether `--table` names a table by its source name, with or without the schema, or by its target name.
/// It names all where it is not given.
bool names_table(const Arguments& arguments, const std::string& source, const std::string& target);

}  // namespace rh::cli
