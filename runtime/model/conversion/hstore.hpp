#pragma once

#include "model/arena.hpp"
#include "model/table.hpp"
#include "model/value.hpp"

namespace rh {

bool is_hstore(const Type& type);

/// A step of the table of conversions. Debezium sends an hstore as a JSON object of strings and nulls.
Value hstore_from_json(Value value, const Type& from, const Column& to, Arena& arena);

}  // namespace rh
