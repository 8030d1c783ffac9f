#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "apply/runtime.hpp"
#include "daemon/status/status_view.hpp"

namespace rh::daemon {

/// Keeps one subscription's figures across its configurations, and hands them to other threads.
class SubscriptionMetrics final : public BurstObserver {
public:
    /// `between_bursts` is called on the applying thread wherever a stop would throw little work away.
    SubscriptionMetrics(bool measures_exits, std::function<void()> between_bursts);

    /// These three come from the applying thread, as do those of `BurstObserver`. `report` must last until the next
    /// call.
    void begin(const PipelineConfig& pipeline, const Report& report, std::uint64_t configuration);
    void stopped(const Failure& failure);
    void ended();

    void taking(const Batch& batch) override;
    void committed(std::chrono::nanoseconds took, std::int64_t source_time) override;
    void caught_up() override;
    void pausing() override;
    void interrupted(const Failure& failure) override;
    void set_aside(const Failure& failure, bool is_held) override;
    ExitMeter* meter(const PipelineConfig& pipeline, const std::string& table, const ExitConfig& exit) override;

    /// The rest is for any thread.
    void refused(const Failure& failure);
    void set_backlog(Backlog backlog);
    /// Adds the present to the history.
    void sample();
    [[nodiscard]] StatusView view() const;
    [[nodiscard]] State state() const;
    /// When it last showed that it does not hang; the present where it is not meant to run.
    [[nodiscard]] Clock::time_point pulse() const;
    [[nodiscard]] bool has_met_a_change() const { return has_met_a_change_; }

private:
    void beat();
    void publish();
    void publish_if_due();
    /// These need the lock.
    void enter(State state, std::optional<Notice> reason = {});
    void list(Notice notice);
    [[nodiscard]] double lag_seconds() const;

    const bool measures_exits_;
    const std::function<void()> between_bursts_;

    const Report* report_ = nullptr;
    std::map<ExitName, ExitMeter> meters_;
    BurstTimes bursts_;
    bool has_news_ = false;
    Clock::time_point published_;

    std::atomic<State> state_ = State::Starting;
    std::atomic<Clock::time_point> pulse_ = Clock::now();
    std::atomic<bool> has_met_a_change_ = false;
    /// The targets have every change up to this moment of the source; 0 where they have all that there are.
    std::atomic<std::int64_t> complete_until_ = 0;

    mutable std::mutex mutex_;
    StatusView shared_;
};

}  // namespace rh::daemon
