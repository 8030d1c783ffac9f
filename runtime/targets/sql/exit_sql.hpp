#pragma once

#include <string>
#include <string_view>

#include "config/target_config.hpp"

namespace rh::sql {

/// A statement of an exit, as the database is given it.
struct ExitSql {
    std::string text;
    std::size_t parameters = 0;
    bool changes_schema = false;
    bool commits = false;  ///< MariaDB would commit before it, so it can only run outside a transaction.
};

/// The digits after the point in which MariaDB computes `rh_add`; 38 are left for before it.
constexpr unsigned mariadb_sum_scale = 27;

/// Rewrites placeholders and `rh_add`. Throws RHSQL unless `sql` is one statement that leaves the transaction alone.
ExitSql translate_exit_sql(std::string_view sql, TargetKind dialect);

}  // namespace rh::sql
