#pragma once

#include "cases/rig.hpp"

namespace rh::cases {

/// Adds to `result` where what was seen, or what the tables hold now, is not as expected. A table, a column or a value
/// that cannot be is thrown as a usage error.
void judge(const Expectation& expect, const Observed& seen, Sandboxes& sandboxes, CaseResult& result);

}  // namespace rh::cases
