#pragma once

#include <string>

#include "model/arena.hpp"
#include "model/table.hpp"
#include "model/value.hpp"

namespace rh {

/// Whether a server can take a value that conforms to the type, and store another: round an amount of money, cut a
/// `name`, or read `2` as the second label of an enum.
bool has_limits(const Type& type);

/// A value that conforms to the column, as its server must be given it. Throws RHDATA where it would not be kept.
Value within_limits(Value value, const Column& column, Arena& arena);

/// The digits of an amount that is written as `-$1,234.50` or as a number. Throws RHDATA for any other.
std::string amount_of(Value money, const Column& column);

}  // namespace rh
