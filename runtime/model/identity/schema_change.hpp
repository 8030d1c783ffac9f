#pragma once

#include <cstdint>
#include <string>

namespace rh {

/// A step of a source table's migration, as its exits are told of it.
struct SchemaChange {
    enum class Kind : std::uint8_t {
        TableRenamed,  ///< `former` is its qualified name until now.
        TableReplaced,
        ColumnAdded,
        ColumnRenamed,  ///< `former` is its name until now.
        ColumnDropped,
        ColumnRetyped,
        KeyChanged,
        PartitionAdded,
        PartitionRemoved,
    };

    Kind kind = Kind::TableRenamed;
    std::string name;  ///< Of the table, the column or the partition.
    std::string former;
};

}  // namespace rh
