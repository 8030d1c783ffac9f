#pragma once

#include <string>
#include <string_view>

#include "targets/sql/dialect.hpp"

namespace rh::sql {

/// A statement of an exit, as the database is given it.
struct ExitSql {
    std::string text;
    std::size_t parameters = 0;
    bool changes_schema = false;
    bool commits = false;  ///< The database would commit before it, so it can only run outside a transaction.
};

/// Rewrites placeholders and `rh_add`. Throws RHSQL unless `sql` is one statement that leaves the transaction alone.
ExitSql translate_exit_sql(std::string_view sql, const SqlDialect& dialect);

}  // namespace rh::sql
