#pragma once

#include <string_view>

#include "formats/avro/cursor.hpp"
#include "formats/avro/schema.hpp"
#include "model/arena.hpp"

namespace rh::avro {

/// Takes a value of a logical type, other than a UUID that is a string already, and gives it as text in `arena`.
std::string_view take_logical(const Type& type, Cursor& cursor, Arena& arena);

}  // namespace rh::avro
