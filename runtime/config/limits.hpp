#pragma once

#include <chrono>
#include <cstdint>

namespace rh {

using Duration = std::chrono::milliseconds;

/// The time within which a dead connection to a server is noticed.
constexpr Duration usual_peer_timeout(60'000);

/// The top-level `limits:`.
struct Limits {
    std::uint64_t record_size = std::uint64_t{64} << 20;
    std::uint64_t nesting = 200;
    std::uint64_t config_size = std::uint64_t{16} << 20;
    std::uint64_t read_ahead = std::uint64_t{64} << 20;
    std::uint64_t run_depth = 16;
};

}  // namespace rh
