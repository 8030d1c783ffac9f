#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <utility>

namespace sim {

/// Tells the applying thread where a source has fallen idle between two transactions.
class Pauses {
public:
    /// Before a source starts.
    void reset() {
        reads_.clear();
        last_ = 0;
    }

    /// For each read: the sequence at which the source is idle after it, or 0.
    void add_read(std::uint64_t idle_at) {
        const std::lock_guard lock(mutex_);
        reads_.push_back(idle_at);
    }

    /// As the runtime takes a read: the same for the one before, which it has now dealt with.
    std::uint64_t take_read() {
        const std::lock_guard lock(mutex_);
        const std::uint64_t earlier = std::exchange(last_, reads_.empty() ? 0 : reads_.front());
        if (!reads_.empty()) reads_.pop_front();
        return earlier;
    }

private:
    std::mutex mutex_;
    std::deque<std::uint64_t> reads_;
    std::uint64_t last_ = 0;
};

}  // namespace sim
