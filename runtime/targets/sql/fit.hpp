#pragma once

#include "targets/sql/table_info.hpp"

namespace rh::sql {

/// Converts values of `given` to the type of a server's column, and refuses those that it would round or cut.
/// Empty where every value fits as it is.
Adapter fit_adapter(const Column& given, Column stored);

/// Applies `first`, which can be empty, and then `second`.
Adapter chain(Adapter first, Adapter second);

}  // namespace rh::sql
