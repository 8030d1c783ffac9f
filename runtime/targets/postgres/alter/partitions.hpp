#pragma once

#include <string>

#include "targets/postgres/session.hpp"
#include "targets/sql/sql_target.hpp"

/// `table` is a quoted name, and a plan is empty where there is nothing to do.
namespace rh::postgres {

/// Throws RHDATA where the type of the table's key does not take the bound.
sql::AlterPlan plan_to_add_partition(Session& session, const std::string& table, const Partition& partition);
sql::AlterPlan plan_to_remove_partition(Session& session, const std::string& table, const Alteration& step);

}  // namespace rh::postgres
