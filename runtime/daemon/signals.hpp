#pragma once

#include <chrono>

/// What the daemon's main thread waits for. Handlers are used, and no signal is blocked, because the programs that
/// exits start would inherit the block.
namespace rh::daemon::signals {

/// From here on SIGHUP asks for a reload, and SIGTERM and SIGINT for the end. A second of those ends the process.
void install();

bool is_end_asked();
/// True once for any number of SIGHUPs since the last call.
bool take_reload();

/// Returns at a signal, at `wake`, or after `longest`.
void wait(std::chrono::milliseconds longest);
void wake();

}  // namespace rh::daemon::signals
