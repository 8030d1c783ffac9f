#pragma once

#include <memory>

#include "faults/faults.hpp"
#include "faults/flaw.hpp"
#include "ports/target.hpp"

namespace sim {

/// Lets `faults` strike at every call of a target, and plants `flaw` if it is one of a target.
std::unique_ptr<rh::Target> with_faults(std::unique_ptr<rh::Target> target, Faults& faults, Flaw flaw);

}  // namespace sim
