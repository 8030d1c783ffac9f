#pragma once

#include "cases/start.hpp"

namespace rh::cases {

/// Sends a notify exit the events that a case lists, or runs its changes as a whole subscription. An exit that does
/// not ignore an unknown code adds a difference to `result`.
Observed run_notify(const Case& test, Sandboxes& sandboxes, Witness& witness, const LinkedExits& linked,
                    CaseResult& result);

}  // namespace rh::cases
