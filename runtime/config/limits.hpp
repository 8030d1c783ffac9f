#pragma once

#include <chrono>
#include <cstdint>

namespace rh {

using Duration = std::chrono::milliseconds;

/// The top-level `limits:`.
struct Limits {
    std::uint64_t record_size = std::uint64_t{64} << 20;
    std::uint64_t nesting = 200;
    std::uint64_t config_size = std::uint64_t{16} << 20;
    std::uint64_t read_ahead = std::uint64_t{64} << 20;
    std::uint64_t run_depth = 16;
};

}  // namespace rh
