#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace rh {

struct ExitFigures {
    std::uint64_t calls = 0;
    std::uint64_t failures = 0;
    std::chrono::nanoseconds time{};  ///< Estimated from the calls that were timed.
};

/// Counts the calls of one exit and times a sample of them, since reading the clock costs more than a quick exit does.
class ExitMeter {
public:
    using Moment = std::chrono::steady_clock::time_point;

    /// `pulse` is set at each timed call, so that a slow exit is not taken for one that hangs.
    explicit ExitMeter(std::atomic<Moment>& pulse) : pulse_(pulse) {}

    /// True where this call is timed, and must be followed by `end_timed_call`.
    bool begin_call() {
        if (++figures_.calls != next_timed_) return false;
        began_ = std::chrono::steady_clock::now();
        return true;
    }
    void end_timed_call();
    void count_failure() { ++figures_.failures; }

    [[nodiscard]] const ExitFigures& figures() const { return figures_; }

private:
    ExitFigures figures_;
    std::uint64_t next_timed_ = 1;
    std::uint64_t last_timed_ = 0;
    Moment began_;
    std::atomic<Moment>& pulse_;
};

}  // namespace rh
