#pragma once

#include <string>

#include "targets/postgres/session.hpp"
#include "targets/sql/table_info.hpp"

namespace rh::postgres {

/// Adds the foreign keys of a table, and what keeps its writes from being reordered or merged, to facts that have
/// its columns and keys. Its partitions count as part of it. `is_quiet` tells that it is written under the replica
/// role.
void read_constraints(Session& session, const std::string& quoted_name, bool is_quiet, TableFacts& facts);

/// Gives `is_sure` to the columns that can have it.
void mark_sure_values(Session& session, sql::SqlTableInfo& layout);

}  // namespace rh::postgres
