#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "apply/commit/burst_runner.hpp"

namespace rh {

/// How far a refresh has come in the target. The reader is ahead of that by all that is queued, which on a slow target
/// is minutes, so the meter waits for the writes about twice a second.
class RefreshMeter {
public:
    explicit RefreshMeter(BurstRunner& bursts) : bursts_(bursts) {}

    /// Takes each batch before it is applied, and now and then returns the progress up to it.
    std::optional<LoadProgress> before(const Batch& batch) {
        if (!batch.load) return std::nullopt;
        std::optional<LoadProgress> written = std::exchange(taken_, batch.load);
        if (!written || written->table != taken_->table) {
            began_ = measured_ = Clock::now();
            batches_ = 0;
            step_ = 1;
            return LoadProgress{taken_->table};
        }
        if (++batches_ < step_) return std::nullopt;
        bursts_.let_go_of_batches();
        const Clock::time_point now = Clock::now();
        const double factor = between_looks / Seconds(now - std::exchange(measured_, now));
        step_ = std::exchange(batches_, 0) * std::min(factor, 4.0);
        if (const double fraction = written->fraction.value_or(0); fraction > 0)
            written->seconds_left = Seconds(now - began_).count() * (1 / fraction - 1);
        return written;
    }

private:
    using Seconds = std::chrono::duration<double>;
    static constexpr Seconds between_looks{0.5};

    BurstRunner& bursts_;
    std::optional<LoadProgress> taken_;
    Clock::time_point began_;  ///< Of the current table.
    Clock::time_point measured_;
    int batches_ = 0;
    double step_ = 1;
};

}  // namespace rh
