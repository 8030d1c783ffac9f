#pragma once

#include <string>
#include <vector>

#include "config/config.hpp"

namespace rh {

/// How an entry's part of a target table can be told from that of the other entries that write to it.
enum class Sharing {
    Alone,
    ByRows,     ///< Its constants mark its rows.
    ByColumns,  ///< It has columns of its own, or it only appends.
    Mixed,
};

/// The other entries of a configuration that write to the table `name` of the same database.
std::vector<const TableConfig*> entries_sharing(const Config& config, const MapConfig& map, const TableConfig& entry,
                                                const std::string& name);

Sharing sharing_with(const TableConfig& entry, const std::vector<const TableConfig*>& others);

}  // namespace rh
