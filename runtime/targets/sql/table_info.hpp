#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ports/target.hpp"
#include "targets/sql/alter/type_signature.hpp"
#include "targets/sql/dialect.hpp"

namespace rh::sql {

/// Gives a value as the database must be handed it, or throws RHDATA. It is never called with absent or NULL.
using Adapter = std::function<Value(Value, Arena&)>;

/// How the target holds one column of a definition.
struct StoredColumn {
    Column facts;  ///< As the catalog has it.
    /// SQL in which `@` stands for the column and `?` for the value.
    std::string equals = "@ = ?";
    std::string written = "?";
    /// Where `equals` holds for values that differ, it tells the row to take first in a table with no key.
    std::string is_same;
    Adapter adapt;  ///< Empty where every value is kept as it is.
    /// Whether the database is sure to take a value that `adapt` gave. Empty where it never is.
    std::function<bool(Value)> is_sure;
    std::string bare_type;      ///< With no length, for a driver that casts values.
    bool is_respelt = false;    ///< A number can come back in another spelling, or as another kind of value.
    bool in_key = false;        ///< Part of the primary key or of the definition's key.
    bool frozen = false;        ///< No update may set it.
    bool numbers_null = false;  ///< The database would put a value of its own in the place of NULL.
};

/// All that is needed to write SQL for one table.
struct SqlTableInfo {
    const SqlDialect* dialect = nullptr;
    std::string quoted_name;
    std::string only;  ///< Before the name, it keeps a statement from the rows of tables that inherit.
    TableFacts facts;
    std::vector<StoredColumn> columns;                  ///< In the definition's order.
    std::vector<std::vector<std::size_t>> unique_keys;  ///< Those whose breach is RHDUP, as indexes into `columns`.
    std::vector<std::string> key_constraints;           ///< Their names, where a refusal spoils the transaction.
    std::string row_id;                                 ///< What tells equal rows apart; empty where LIMIT does it.
    std::string on_conflict;                            ///< Follows INSERT and UPDATE.
    std::string before_values;                          ///< Comes before VALUES.
    std::optional<Quiet> manner;                        ///< Nothing where it has nothing to switch on or off.
    std::shared_ptr<const TypeSignature> signature;     ///< Null where a column's type cannot change.
    bool may_skip_rows = false;                         ///< A trigger or a rule can drop a write without an error.
    bool may_fail_halfway = false;                      ///< A refused statement can leave a part of its work behind.
};

}  // namespace rh::sql
