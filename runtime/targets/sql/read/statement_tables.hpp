#pragma once

#include <string_view>

#include "ports/target.hpp"
#include "targets/sql/dialect.hpp"

namespace rh::sql {

/// It errs on one side only: what it is not sure of, it leaves untold. `folds_case` is for names without quotes.
StatementTables read_statement_tables(std::string_view sql, const SqlDialect& dialect, bool folds_case);

}  // namespace rh::sql
