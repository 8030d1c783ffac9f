#pragma once

#include <cstdint>

#include "exit_host/isolation/channel.hpp"

namespace rh::exits {

/// Ends the host when the runtime has gone or its resident memory is over the limit, whatever the exit is doing. It
/// must last as long as the process.
///
/// It watches the socket and not PR_SET_PDEATHSIG, which fires as soon as the thread that started the host ends.
class Watchdog {
public:
    /// A limit of 0 is none.
    Watchdog(SharedMemory& shared, std::uint64_t memory_limit);

    void check_memory() const;

private:
    [[noreturn]] void watch() const;

    SharedMemory& shared_;
    std::uint64_t memory_limit_;
    Descriptor statistics_;
};

}  // namespace rh::exits
