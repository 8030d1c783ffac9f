#pragma once

#include "config/read/section.hpp"
#include "exit_test/case.hpp"

/// The parts of a case file: rows, changes and expectations.
namespace rh::exit_test {

/// Rows by table, or a list of rows for `own_table`.
std::vector<TableRows> read_table_rows(Reader& reader, const Node& node, const std::string& own_table);

/// The section's `journal`, over what is handed down.
Journal read_journal(Section& section, Journal inherited);

/// The one change that a section states, if any. It leaves `journal` and `expect` to the caller.
std::optional<Step> read_change(Section& section);

/// The section's `expect`.
std::optional<Expectation> read_expectation(Section& section, const std::string& own_table);

}  // namespace rh::exit_test
