#pragma once

#include "model/arena.hpp"
#include "model/table.hpp"
#include "model/value.hpp"

namespace rh {

/// The step of the table of conversions into a geometry or a point.
///
/// It reads MySQL's bytes, which are an SRID and WKB; PostGIS's EWKB in hexadecimal; WKT; Debezium's object; and
/// `(x,y)`. It writes the first of these for a Binary column, the second for any other geometry, and the last for a
/// point.
Value spatial_from(Value value, const Type& from, const Column& to, Arena& arena);

}  // namespace rh
