#pragma once

#include "model/arena.hpp"
#include "model/table.hpp"
#include "model/value.hpp"

/// Steps of the table of conversions for bit strings, which are held as text such as `0101`.
namespace rh {

Value bits_from_number(Value value, const Type& from, const Column& to, Arena& arena);
Value number_from_bits(Value value, const Type& from, const Column& to, Arena& arena);
Value bytes_from_bits(Value value, const Type& from, const Column& to, Arena& arena);

/// Refuses what is no bit string, or does not have the column's length.
void require_bits(Value value, const Column& column);

}  // namespace rh
