#pragma once

#include <string>

#include "ports/alteration.hpp"
#include "targets/sqlite/connection.hpp"

namespace rh::sqlite {

std::string new_name_of(const Alteration& rename);

/// The statements of a step, or none where the standard one does it. `creation` is the table's CREATE statement.
std::string script_for(Connection& connection, const Alteration& step, const Table& table, const std::string& creation);

/// How the old rows get the value of a new column.
struct Fill {
    std::string constant;
    std::string correction;  ///< A further statement, for the rare float that SQLite reads from no digits.
};
Fill fill_for(Connection& connection, const Alteration& step, const std::string& type, bool is_strict);

/// Runs all of a script or nothing of it, with triggers and foreign keys switched off.
void run_migration(Connection& connection, const std::string& script);

}  // namespace rh::sqlite
