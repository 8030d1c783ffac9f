#pragma once

#include <cstdint>
#include <string>

#include "faults/flaw.hpp"
#include "tally.hpp"

namespace sim {

/// Plays one seed to its end in `folder`, and throws where a promise is broken.
void simulate(std::uint64_t seed, const std::string& folder, Flaw flaw, Tally& tally);

}  // namespace sim
