#pragma once

#include <postgres_ext.h>

#include <string>
#include <string_view>

#include "model/arena.hpp"
#include "model/table.hpp"
#include "model/value.hpp"

namespace rh::postgres {

/// The type with this OID and modifier. One that the model does not know is Other, spelled `name`.
Type type_of(Oid oid, int modifier, std::string_view name = {});

/// The type in which to create a column. Other is `text`: only the server can tell whether it knows a spelling.
std::string declare(const Type& type);

/// A value as the server prints it, conforming to `column`. It points into `text` or into `arena`.
Value decode(std::string_view text, const Column& column, Arena& arena);

}  // namespace rh::postgres
