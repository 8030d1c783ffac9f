#pragma once

namespace rh::process {

/// Sets what a signal does, and keeps exits from changing that in a program that links `exit_host/signal_guard`. The
/// handler runs even if exits block the signal in their threads. A forked child gets the default back.
void take_signal(int number, void (*handler)(int), int flags = 0);

/// Safe in a signal handler, and false in any child process.
bool is_signal_taken(int number);

}  // namespace rh::process
