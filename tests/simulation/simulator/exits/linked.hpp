#pragma once

#include <memory>

#include "faults/flaw.hpp"
#include "ports/exit.hpp"
#include "scenario.hpp"

namespace rh {
struct ExitConfig;
}

namespace sim {

/// The exit that an entry of the scenario's configuration names, with `flaw` planted if it is one of exits.
std::unique_ptr<rh::ExitLibrary> linked_exit(const rh::ExitConfig& config, const Scenario& scenario, Flaw flaw);

}  // namespace sim
