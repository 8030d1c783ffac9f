#pragma once

#include <chrono>

namespace rh::process {

/// Notes that the process has been told to end. Safe in a signal handler.
void note_request_to_end();

/// Whether a wait for a server that `began` then must be given up. After the request there are some seconds for the
/// last commit, and from then on one for each wait.
bool is_overdue(std::chrono::steady_clock::time_point began);

}  // namespace rh::process
