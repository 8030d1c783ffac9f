#pragma once

#include <memory>
#include <string>

#include "clients/mariadb/connection.hpp"
#include "targets/sql/statement.hpp"
#include "targets/sql/table_info.hpp"

namespace rh::mariadb {

std::unique_ptr<sql::Statement> make_statement(Connection& connection, const std::string& sql, Author author);
/// Sends the parameters of many rows at once, and the server runs the statement for each in turn.
std::unique_ptr<sql::SetStatement> make_bulk(Connection& connection, const std::string& sql);
/// The same for a server that has no bulk execution: the statement is written out for each row, with its values.
std::unique_ptr<sql::SetStatement> make_statement_list(Connection& connection, const std::string& sql);
std::unique_ptr<Cursor> make_cursor(Connection& connection, const std::string& sql);

/// A SELECT for each key, joined by UNION ALL. Null where a union could change the type of a column.
std::unique_ptr<sql::SetQuery> make_union_read(Connection& connection, const sql::SqlTableInfo& layout,
                                               const KeyedRead& read);
/// A join of a list of keys with a primary key of integers, which is planned once and not for each key. Any other read
/// is left to `otherwise`.
std::unique_ptr<sql::SetQuery> make_join_read(Connection& connection, const sql::SqlTableInfo& layout,
                                              const KeyedRead& read, std::unique_ptr<sql::SetQuery> otherwise);

}  // namespace rh::mariadb
