#pragma once

#include "exit_test/fixtures.hpp"

namespace rh::exit_test {

/// Adds to `result` where what was seen, or what the tables hold now, is not as expected. A table, a column or a value
/// that cannot be is thrown as a usage error.
void check_expectations(const Expectation& expect, const Observed& seen, Sandboxes& sandboxes, CaseResult& result);

}  // namespace rh::exit_test
