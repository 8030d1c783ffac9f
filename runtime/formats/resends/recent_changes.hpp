#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_set>
#include <vector>

namespace rh::resends {

/// Hashes of the last changes that this process has taken as new. It is too large for a bookmark, but shows for sure
/// whether a change that lies behind the others has come before.
class RecentChanges {
public:
    /// `latest` is the highest source time of the changes before, where there were any.
    explicit RecentChanges(std::optional<std::int64_t> latest = std::nullopt) : forgotten_until_(latest) {}

    void add(std::uint64_t hash, std::int64_t time) {
        if (hashes_.size() == 2 * half) {
            hashes_.erase(hashes_.begin(), hashes_.begin() + half);
            index_ = {};
            indexed_ = 0;
            forgotten_until_ = std::max(forgotten_until_.value_or(0), latest_of_first_half_);
        }
        if (hashes_.size() == half) latest_of_first_half_ = latest_;
        hashes_.push_back(hash);
        latest_ = std::max(latest_, time);
    }

    /// Nothing where the change may be one of those that are forgotten.
    std::optional<bool> has(std::uint64_t hash, std::int64_t time) {
        // Most inputs never ask, so the index is made only now.
        for (; indexed_ < hashes_.size(); ++indexed_) index_.insert(hashes_[indexed_]);
        if (index_.contains(hash)) return true;
        return forgotten_until_ && time <= *forgotten_until_ ? std::nullopt : std::optional(false);
    }

private:
    static constexpr std::size_t half = 131'072;

    std::vector<std::uint64_t> hashes_;
    std::unordered_set<std::uint64_t> index_;
    std::size_t indexed_ = 0;
    std::int64_t latest_ = 0;
    std::int64_t latest_of_first_half_ = 0;
    std::optional<std::int64_t> forgotten_until_;
};

}  // namespace rh::resends
