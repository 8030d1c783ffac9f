#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "config/config.hpp"
#include "ports/drivers.hpp"
#include "support/error.hpp"

namespace rh::cli {

void log_problems(const Problems& problems);

/// Throws a usage error after logging all that is wrong with the file.
Config read_config(const std::string& path);

enum class Nested { Excluded, Included };

/// Those that `--subscription` names, or all.
std::vector<const PipelineConfig*> chosen_pipelines(const Config& config, const Arguments& arguments,
                                                    Nested nested = Nested::Excluded);

/// Whether `--table` names a table by its source name, with or without the schema, or by its target name.
/// It names all where it is not given.
bool names_table(const Arguments& arguments, const std::string& source, const std::string& target);
/// The tables that `--table` names. `arguments` must outlive it.
TableChoice table_choice(const Arguments& arguments);

/// Refuses a name after `--table` that no rule of either configuration could mean.
void require_listed_tables(const Arguments& arguments, const Config& config, const Config& other);

/// The chosen subscriptions that have rows for a refresh. A table that `--table` names must have some.
std::vector<const PipelineConfig*> pipelines_with_refresh_rows(const Config& config, const Arguments& arguments);

}  // namespace rh::cli
