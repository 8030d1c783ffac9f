#pragma once

#include <string>
#include <vector>

#include "model/table.hpp"
#include "model/value.hpp"

namespace rh {

/// A partition as PostgreSQL prints it.
struct Partition {
    std::string schema;
    std::string name;
    /// The bounds from the table's own partition down to this one, such as `FOR VALUES IN (1)` or `DEFAULT`.
    std::vector<std::string> bounds;
    std::string divided_by;  ///< Such as `RANGE (day)`, where it has partitions itself.

    bool operator==(const Partition&) const = default;
};

/// One step by which a target's table follows a migration of its source.
struct Alteration {
    enum class Kind {
        RenameTable,      ///< To `to`, in `schema` where that is not empty.
        DropTable,        ///< With its partitions, and nothing else that depends on it.
        AddColumn,        ///< `column`, which takes NULL. Its default and its value in the old rows are `fill`.
        RenameColumn,     ///< `column` to `to`.
        DropColumn,       ///< `column`, with the indexes that have it.
        AllowNull,        ///< In `column`.
        RequireValue,     ///< NOT NULL in `column`.
        SetKey,           ///< The primary key of an empty table becomes `key`, or none.
        AddLabel,         ///< `to` joins the enum of `column`, before the label `from` or else at the end.
        RenameLabel,      ///< `from` to `to`, in the enum of `column`.
        AddPartition,     ///< `partition`.
        DropPartition,    ///< The one with the bounds of `partition`.
        DetachPartition,  ///< The same one, if it has that name too, becomes an empty table of its own.
    };

    Kind kind = Kind::RenameTable;
    std::string table;
    Column column;  ///< Only its name, except for AddColumn. Its type tells the enum of a table that is missing.
    std::string from;
    std::string to;
    std::string schema;
    Value fill = Value::null();  ///< It conforms to `column`.
    std::vector<std::string> key;
    Partition partition;
};

}  // namespace rh
