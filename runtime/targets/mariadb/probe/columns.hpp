#pragma once

#include <string>
#include <vector>

#include "clients/mariadb/connection.hpp"

/// What a SELECT of no rows tells of a table's columns, in a small part of the time that information_schema takes.
/// Both give nothing for a table that the user may not read.
namespace rh::mariadb {

/// As in `sql::TypeSignature`.
std::string probe_types(Connection& connection, const std::string& quoted_table);

/// The columns that were declared JSON, which MariaDB's catalog shows as LONGTEXT.
std::vector<std::string> probe_json_columns(Connection& connection, const std::string& quoted_table);

}  // namespace rh::mariadb
