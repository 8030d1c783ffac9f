#pragma once

#include "ports/target.hpp"

namespace rh {

/// For `TargetTable::scan`: every matching row, from one snapshot and in no order. Values come as the database has
/// them, so one that does not fit the definition is no error.
constexpr Page as_stored{.column = std::numeric_limits<std::size_t>::max()};

}  // namespace rh
