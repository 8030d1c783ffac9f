#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace rh::resends {

/// Hashes of the last rows of a snapshot. A producer that loses its broker sends its last batch of them again.
struct LastRows {
    static constexpr std::size_t kept = 256;

    std::vector<std::uint64_t> hashes;

    [[nodiscard]] bool has(std::uint64_t hash) const { return std::ranges::find(hashes, hash) != hashes.end(); }
    void add(std::uint64_t hash) {
        if (hashes.size() >= kept + kept / 2) hashes.erase(hashes.begin(), hashes.end() - kept);
        hashes.push_back(hash);
    }
};

}  // namespace rh::resends
