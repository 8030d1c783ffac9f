#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "ports/target.hpp"

namespace rh::state {

/// The triggers and keys of a target that a subscription has found to be copies of its source's, each by a hash, as
/// rows of `rowhook_state`.
using KnownCopies = std::set<std::uint64_t>;

KnownCopies load_known_copies(Target& target, const std::string& subscription);
/// In the target's open transaction.
void save_known_copies(Target& target, const std::string& subscription, const KnownCopies& copies);

}  // namespace rh::state
