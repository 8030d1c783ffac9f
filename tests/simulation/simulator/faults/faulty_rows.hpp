#pragma once

#include <memory>

#include "faults/faults.hpp"
#include "faults/flaw.hpp"
#include "ports/source.hpp"

namespace sim {

/// Lets the reading of a load break off after any of its rows.
std::unique_ptr<rh::RefreshRows> with_faults(std::unique_ptr<rh::RefreshRows> rows, Faults& faults, Flaw flaw);

}  // namespace sim
