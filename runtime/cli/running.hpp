#pragma once

#include <deque>
#include <vector>

#include "apply/subscription.hpp"
#include "cli/command.hpp"

namespace rh::cli {

/// From `--trace` and `--log-values`. From here on SIGTERM and SIGINT ask for a stop; a second one ends the process.
RunOptions run_options(const Arguments& arguments);

/// Gets every subscription ready before any applies a change. False, with the reasons logged, where one is set up
/// wrong.
bool prepare_all(std::deque<Subscription>& subscriptions);

}  // namespace rh::cli
