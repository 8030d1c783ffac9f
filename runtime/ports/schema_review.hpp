#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/table_rule.hpp"
#include "model/batch.hpp"
#include "model/identity/table_identity.hpp"

namespace rh {

/// A column that is not as it was. One side is missing where it was added or dropped.
struct ColumnChange {
    std::optional<ColumnIdentity> before;
    std::optional<ColumnIdentity> after;
};

/// What has become of a table since its identity was stored.
struct Migration {
    TableIdentity before;
    TableIdentity after;
    std::vector<ColumnChange> columns;
    std::vector<MemberIdentity> arrived;
    std::vector<MemberIdentity> left;
    std::vector<MemberIdentity> detached;  ///< Those of `left` whose names the target now takes as tables of their own.
    /// Names that now mean another column, each with the name of the column that had it; empty where that is gone.
    std::vector<std::pair<std::string, std::string>> reused_names;
    /// Why the columns of a table that has replaced another may not be those of the same names; empty if they seem so.
    std::string doubt_of_columns;
    bool has_new_key = false;
    bool sends_less = false;  ///< The publication has stopped sending an operation.

    [[nodiscard]] bool is_renamed() const { return before.schema != after.schema || before.name != after.name; }
    [[nodiscard]] bool is_replaced() const { return before.id != after.id; }
    [[nodiscard]] bool moves_partitions() const { return !arrived.empty() || !left.empty(); }
    /// Whether the stream cannot go on before the target's table has been looked at.
    [[nodiscard]] bool changes_shape() const {
        return is_renamed() || is_replaced() || !columns.empty() || !reused_names.empty() || has_new_key ||
               sends_less || before.known_name != after.known_name ||
               (before.doubt == Doubt::Gone) != (after.doubt == Doubt::Gone);
    }
};

/// One table with a bookmark, on its way through one rule.
struct ReviewedTable {
    enum class Load { None, Awaited, Begun, Done };  ///< None where it is only streamed.

    std::size_t rule = 0;
    Bookmark stored;
    Migration migration;
    Load load = Load::Done;
    bool keeps_schema = false;
    bool is_due = false;         ///< The stream has passed `migration.after.due`.
    bool is_first_seen = false;  ///< Its bookmark has no identity yet.
    bool is_dropped = false;     ///< It is gone, and exists no more.
    bool is_hollow = false;      ///< It is partitioned, and has no partition.
    /// The stream has gone on without it, and this is what `existing` says of the rows that the target has.
    std::optional<Existing> has_lapsed;
};

struct SchemaReview {
    std::vector<ReviewedTable> tables;
    std::uint64_t position = 0;  ///< Every migration that it shows was made before.
    bool is_refused = false;     ///< The checks of a start will tell why the source could not be reviewed.
};

/// What a table's next bookmark says of its rows.
enum class Revision { Keep, Reload, Lapse };

}  // namespace rh
