#include "daemon/status/subscription_metrics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/words.hpp"
#include "daemon/signals.hpp"
#include "model/types/time.hpp"
#include "support/log_setup.hpp"

namespace rh::daemon {
namespace {

/// Copying the counts of many tables after each of a thousand small bursts a second would be felt.
constexpr std::chrono::milliseconds between_publications(50);
constexpr std::chrono::minutes silence_of_a_stall(1);
constexpr std::size_t failures_kept = 20;
constexpr std::size_t samples_kept = 300;

bool is_meant_to_run(State state) {
    return state != State::Stopped && state != State::Ended;
}

}  // namespace

SubscriptionMetrics::SubscriptionMetrics(bool measures_exits, std::function<void()> between_bursts)
    : measures_exits_(measures_exits), between_bursts_(std::move(between_bursts)) {
    shared_.since = time::now_micros();
}

void SubscriptionMetrics::begin(const PipelineConfig& pipeline, const Report& report, std::uint64_t configuration) {
    beat();
    report_ = &report;
    publish();
    const std::lock_guard lock(mutex_);
    shared_.name = pipeline.name;
    shared_.source = pipeline.source->driver->name;
    shared_.targets.clear();
    for (const TargetConfig& target : pipeline.targets) shared_.targets.push_back(target.driver->name);
    shared_.configuration = configuration;
    if (!is_meant_to_run(state_)) enter(State::Starting);
}

void SubscriptionMetrics::stopped(const Failure& failure) {
    publish();
    const std::lock_guard lock(mutex_);
    enter(State::Stopped, Notice("stopped", failure));
}

void SubscriptionMetrics::ended() {
    publish();
    complete_until_ = 0;
    const std::lock_guard lock(mutex_);
    enter(State::Ended);
}

void SubscriptionMetrics::taking(const Batch& batch) {
    beat();
    if (!batch.changes.empty()) has_met_a_change_ = has_news_ = true;
    // Even a bookmark alone can wait for the target's lock, and changes then queue up behind it unseen.
    if (!batch.empty() && complete_until_ == 0) {
        const std::int64_t stamp = batch.stream_time != 0 || batch.changes.empty()
                                       ? batch.stream_time
                                       : batch.changes.front().origin.timestamp;
        complete_until_ = stamp != 0 ? stamp : time::now_micros();
    }
    publish_if_due();
    if (state_ == State::Streaming) return;
    if (state_ == State::Waiting) log::milestone(fmt::format("subscription {}: streaming again", shared_.name));
    const std::lock_guard lock(mutex_);
    enter(State::Streaming);
}

void SubscriptionMetrics::committed(std::chrono::nanoseconds took, std::int64_t source_time) {
    beat();
    bursts_.add(std::chrono::duration<double>(took).count());
    if (source_time != 0) complete_until_ = source_time;
    has_news_ = true;
    publish_if_due();
    between_bursts_();
}

void SubscriptionMetrics::caught_up() {
    complete_until_ = 0;
}

void SubscriptionMetrics::pausing() {
    beat();
    publish_if_due();
    between_bursts_();
}

void SubscriptionMetrics::interrupted(const Failure& failure) {
    Notice notice("waiting", failure);
    const std::lock_guard lock(mutex_);
    if (state_ == State::Waiting) {
        shared_.reason = std::move(notice);
    } else {
        ++shared_.interruptions;
        enter(State::Waiting, std::move(notice));
    }
}

void SubscriptionMetrics::set_aside(const Failure& failure, bool is_held) {
    const std::lock_guard lock(mutex_);
    list(Notice(is_held ? "held" : "skipped", failure));
}

ExitMeter* SubscriptionMetrics::meter(const PipelineConfig& pipeline, const std::string& table,
                                      const ExitConfig& exit) {
    if (!measures_exits_) return nullptr;
    return &meters_.try_emplace({pipeline.name, table, exit.name}, pulse_).first->second;
}

void SubscriptionMetrics::refused(const Failure& failure) {
    const std::lock_guard lock(mutex_);
    list(Notice("refused", failure));
}

void SubscriptionMetrics::set_backlog(Backlog backlog) {
    const std::lock_guard lock(mutex_);
    shared_.backlog = std::move(backlog);
}

void SubscriptionMetrics::sample() {
    const std::lock_guard lock(mutex_);
    shared_.history.push_back({time::now_micros(), shared_.report.own.reads.read, lag_seconds()});
    if (shared_.history.size() > samples_kept) shared_.history.pop_front();
}

StatusView SubscriptionMetrics::view() const {
    const std::lock_guard lock(mutex_);
    StatusView view = shared_;
    view.state = state();
    view.lag_seconds = lag_seconds();
    return view;
}

State SubscriptionMetrics::state() const {
    return Clock::now() - pulse() > silence_of_a_stall ? State::Stalled : state_.load();
}

Clock::time_point SubscriptionMetrics::pulse() const {
    return is_meant_to_run(state_) ? pulse_.load() : Clock::now();
}

void SubscriptionMetrics::beat() {
    pulse_.store(Clock::now(), std::memory_order_relaxed);
}

void SubscriptionMetrics::publish() {
    has_news_ = false;
    published_ = Clock::now();
    const std::lock_guard lock(mutex_);
    shared_.report = *report_;
    shared_.bursts = bursts_;
    for (const auto& [name, meter] : meters_) shared_.exits[name] = meter.figures();
}

void SubscriptionMetrics::publish_if_due() {
    if (has_news_ && pulse_.load() - published_ >= between_publications) publish();
}

void SubscriptionMetrics::enter(State state, std::optional<Notice> reason) {
    shared_.since = time::now_micros();
    if (reason && complete_until_ == 0) complete_until_ = shared_.since;
    if (reason) list(*reason);
    shared_.reason = std::move(reason);
    state_ = state;
    signals::wake();
}

void SubscriptionMetrics::list(Notice notice) {
    shared_.failures.push_front(std::move(notice));
    if (shared_.failures.size() > failures_kept) shared_.failures.pop_back();
}

double SubscriptionMetrics::lag_seconds() const {
    const std::int64_t until = complete_until_;
    if (until == 0) return 0;
    // The source's clock can be ahead of this one.
    return std::max(0.0, (static_cast<double>(time::now_micros()) - static_cast<double>(until)) / time::micros);
}

}  // namespace rh::daemon
