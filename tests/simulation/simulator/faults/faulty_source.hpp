#pragma once

#include <functional>
#include <memory>

#include "faults/faults.hpp"
#include "faults/flaw.hpp"
#include "faults/pauses.hpp"
#include "ports/source.hpp"

namespace sim {

/// Hands a source's changes over in short reads of any length, and can fail at any of them.
/// `on_acknowledge` gets each sequence that the source is told to let go of. With `pauses` it also runs dry.
std::unique_ptr<rh::Source> with_faults(std::unique_ptr<rh::Source> source, Faults& faults, Flaw flaw, Pauses* pauses,
                                        std::function<void(std::uint64_t)> on_acknowledge);

}  // namespace sim
