#include "daemon/vitals.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/words.hpp"
#include "daemon/signals.hpp"
#include "model/time.hpp"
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

Vitals::Vitals(bool measures_exits, std::function<void()> between_bursts)
    : measures_exits_(measures_exits), between_bursts_(std::move(between_bursts)) {
    shared_.since = time::now_micros();
}

void Vitals::begin(const MapConfig& map, const Report& report, std::uint64_t configuration) {
    beat();
    report_ = &report;
    publish();
    const std::lock_guard lock(mutex_);
    shared_.name = map.name;
    shared_.source = rh::name_of(map.source->kind);
    shared_.targets.clear();
    for (const TargetConfig& target : map.targets) shared_.targets.push_back(rh::name_of(target.kind));
    shared_.configuration = configuration;
    if (!is_meant_to_run(state_)) enter(State::Starting);
}

void Vitals::stopped(const Failure& failure) {
    publish();
    const std::lock_guard lock(mutex_);
    enter(State::Stopped, Notice("stopped", failure));
}

void Vitals::ended() {
    publish();
    complete_until_ = 0;
    const std::lock_guard lock(mutex_);
    enter(State::Ended);
}

void Vitals::taking(const Batch& batch) {
    beat();
    if (!batch.changes.empty()) {
        has_met_a_change_ = has_news_ = true;
        const std::int64_t stamp = batch.changes.front().origin.timestamp;
        if (complete_until_ == 0) complete_until_ = stamp != 0 ? stamp : time::now_micros();
    }
    publish_if_due();
    if (state_ == State::Streaming) return;
    if (state_ == State::Waiting) log::milestone(fmt::format("subscription {}: streaming again", shared_.name));
    const std::lock_guard lock(mutex_);
    enter(State::Streaming);
}

void Vitals::committed(std::chrono::nanoseconds took, std::int64_t source_time) {
    beat();
    bursts_.add(std::chrono::duration<double>(took).count());
    if (source_time != 0) complete_until_ = source_time;
    has_news_ = true;
    publish_if_due();
    between_bursts_();
}

void Vitals::caught_up() {
    complete_until_ = 0;
}

void Vitals::pausing() {
    beat();
    publish_if_due();
    between_bursts_();
}

void Vitals::interrupted(const Failure& failure) {
    Notice notice("waiting", failure);
    const std::lock_guard lock(mutex_);
    if (state_ == State::Waiting) {
        shared_.reason = std::move(notice);
    } else {
        ++shared_.interruptions;
        enter(State::Waiting, std::move(notice));
    }
}

void Vitals::set_aside(const Failure& failure, bool is_held) {
    const std::lock_guard lock(mutex_);
    list(Notice(is_held ? "held" : "skipped", failure));
}

ExitMeter* Vitals::meter(const MapConfig& map, const std::string& table, const ExitConfig& exit) {
    if (!measures_exits_) return nullptr;
    return &meters_.try_emplace({map.name, table, exit.name}, pulse_).first->second;
}

void Vitals::refused(const Failure& failure) {
    const std::lock_guard lock(mutex_);
    list(Notice("refused", failure));
}

void Vitals::surveyed(Survey survey) {
    const std::lock_guard lock(mutex_);
    shared_.survey = std::move(survey);
}

void Vitals::sample() {
    const std::lock_guard lock(mutex_);
    shared_.history.push_back({time::now_micros(), shared_.report.own.intake.read, lag_seconds()});
    if (shared_.history.size() > samples_kept) shared_.history.pop_front();
}

Snapshot Vitals::snapshot() const {
    const std::lock_guard lock(mutex_);
    Snapshot snapshot = shared_;
    snapshot.state = state();
    snapshot.lag_seconds = lag_seconds();
    return snapshot;
}

State Vitals::state() const {
    return Clock::now() - pulse() > silence_of_a_stall ? State::Stalled : state_.load();
}

Clock::time_point Vitals::pulse() const {
    return is_meant_to_run(state_) ? pulse_.load() : Clock::now();
}

void Vitals::beat() {
    pulse_.store(Clock::now(), std::memory_order_relaxed);
}

void Vitals::publish() {
    has_news_ = false;
    published_ = Clock::now();
    const std::lock_guard lock(mutex_);
    shared_.report = *report_;
    shared_.bursts = bursts_;
    for (const auto& [name, meter] : meters_) shared_.exits[name] = meter.figures();
}

void Vitals::publish_if_due() {
    if (has_news_ && pulse_.load() - published_ >= between_publications) publish();
}

void Vitals::enter(State state, std::optional<Notice> reason) {
    shared_.since = time::now_micros();
    if (reason && complete_until_ == 0) complete_until_ = shared_.since;
    if (reason) list(*reason);
    shared_.reason = std::move(reason);
    state_ = state;
    signals::wake();
}

void Vitals::list(Notice notice) {
    shared_.failures.push_front(std::move(notice));
    if (shared_.failures.size() > failures_kept) shared_.failures.pop_back();
}

double Vitals::lag_seconds() const {
    const std::int64_t until = complete_until_;
    if (until == 0) return 0;
    // The source's clock can be ahead of this one.
    return std::max(0.0, (static_cast<double>(time::now_micros()) - static_cast<double>(until)) / time::micros);
}

}  // namespace rh::daemon
