#include "apply/report/exit_meter.hpp"

#include <algorithm>

namespace rh {
namespace {

/// Calls that take this long are all timed, and of quicker ones about one for each such span.
constexpr std::chrono::nanoseconds span_of_a_sample(20'000);
constexpr std::uint64_t widest_gap = 128;

}  // namespace

void ExitMeter::end_timed_call() {
    const Moment now = std::chrono::steady_clock::now();
    const std::chrono::nanoseconds took = std::max<std::chrono::nanoseconds>(now - began_, std::chrono::nanoseconds(1));
    pulse_.store(now, std::memory_order_relaxed);
    // The gap was chosen before this call, so the call can stand for all of it without bias.
    figures_.time += took * static_cast<std::int64_t>(next_timed_ - last_timed_);
    last_timed_ = next_timed_;

    // A fixed gap could fall in step with the workload, and time only its inserts. The clock's low digits vary it.
    const std::uint64_t widest = std::clamp<std::uint64_t>(span_of_a_sample / took, 1, widest_gap);
    const std::uint64_t noise = static_cast<std::uint64_t>(now.time_since_epoch().count()) * 0x9E3779B97F4A7C15 >> 32;
    next_timed_ = figures_.calls + 1 + noise % widest;
}

}  // namespace rh
