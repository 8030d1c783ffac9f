#pragma once

#include <mutex>

namespace rh::exits {

/// If a loaded library uses GnuCOBOL's runtime, starts that and has it close its files when the process ends.
/// The runtime has one state for the process, so the result is the lock that every call must hold. Else it is null.
std::recursive_mutex* start_cobol_runtime(void* library);

}  // namespace rh::exits
