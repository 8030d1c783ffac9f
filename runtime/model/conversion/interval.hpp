#pragma once

#include "model/table.hpp"
#include "model/value.hpp"

namespace rh {

/// Refuses text that is no interval, reads in two ways, or has a part that the column drops, as `interval day` does
/// hours. It takes each style that PostgreSQL prints, and ISO 8601.
void require_interval(Value value, const Column& column);

}  // namespace rh
