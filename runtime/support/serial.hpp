#pragma once

#include <atomic>
#include <cstdint>

namespace rh {

/// A number that this process gives out once, and that is never 0.
inline std::uint64_t next_serial() {
    static std::atomic<std::uint64_t> last = 0;
    return ++last;
}

}  // namespace rh
