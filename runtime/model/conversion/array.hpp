#pragma once

#include <string>

#include "model/arena.hpp"
#include "model/table.hpp"
#include "model/value.hpp"

/// Steps of the table of conversions for arrays, which are held as PostgreSQL writes them: `{1,NULL}`.
namespace rh {

Value array_from_text(Value value, const Type& from, const Column& to, Arena& arena);
Value array_from_array(Value value, const Type& from, const Column& to, Arena& arena);
Value json_from_array(Value value, const Type& from, const Column& to, Arena& arena);

/// The column that each element of an array must fit. It has the array's name.
Column element_of(const Column& array);
/// Adds a value that conforms to `type`, or NULL, in quotes where it needs them.
void append_element(std::string& array, Value value, const Type& type);

}  // namespace rh
