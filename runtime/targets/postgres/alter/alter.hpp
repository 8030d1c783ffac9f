#pragma once

#include <string>
#include <vector>

#include "targets/postgres/session.hpp"
#include "targets/sql/sql_target.hpp"

/// The SQL of alterations. `table` is a quoted name.
namespace rh::postgres {

/// Empty where the table has that schema and name.
std::string sql_to_move(Session& session, const std::string& table, const Table& destination);
std::string sql_to_allow_null(const std::string& table, const std::string& column);
std::string sql_to_set_key(Session& session, const std::string& table, const std::vector<std::string>& former,
                           const std::vector<std::string>& key);
sql::AlterPlan plan_label(Session& session, const std::string& table, const Alteration& step);

}  // namespace rh::postgres
