#pragma once

#include <string>

#include "ports/target.hpp"
#include "postgres/connection.hpp"

namespace rh::postgres {

/// Adds the foreign keys of a table, and what keeps its writes from being reordered or merged, to facts that have
/// its columns and keys. Its partitions count as part of it.
void read_constraints(Connection& connection, const std::string& quoted_name, TableFacts& facts);

}  // namespace rh::postgres
