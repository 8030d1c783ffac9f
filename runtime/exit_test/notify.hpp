#pragma once

#include "exit_test/start.hpp"

namespace rh::exit_test {

/// Sends a notify exit the events that a case lists, or runs its changes as a whole subscription. An exit that does
/// not ignore an unknown code adds a difference to `result`.
Observed run_notify(const Case& test, Sandboxes& sandboxes, CallRecorder& recorder, const LinkedExits& linked,
                    CaseResult& result);

}  // namespace rh::exit_test
