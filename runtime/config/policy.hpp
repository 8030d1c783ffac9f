#pragma once

#include "config/config.hpp"

namespace rh {

/// Whether a failure can send a change to the error table.
bool can_hold(const TableConfig& table);
bool can_hold(const MapConfig& map);

/// Whether the table keeps values from the target that the error table would store all the same.
bool hides_values(const TableConfig& table);

}  // namespace rh
