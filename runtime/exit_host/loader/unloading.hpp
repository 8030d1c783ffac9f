#pragma once

#include "exit_host/loader/elf.hpp"

namespace rh::exits {

/// False where anything could still point into the library afterwards: a thread, a signal handler, a callback that
/// another library holds. That cannot be seen, so it goes by the functions and libraries that the library uses.
bool can_be_unloaded(const ElfFacts& facts);

/// Notes that such a library stays until the process ends.
void note_lasting_library();

/// To be called as `main` returns `status`. The static destructors of lasting libraries run after that, perhaps beside
/// their threads. All work is committed by then, so if they crash or hang, the process still ends with that status.
void guard_ending(int status);

}  // namespace rh::exits
