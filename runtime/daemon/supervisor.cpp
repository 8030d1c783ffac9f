#include "daemon/supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/check/checker.hpp"
#include "clients/common/peer_watch.hpp"
#include "daemon/reload_plan.hpp"
#include "daemon/service_manager.hpp"
#include "daemon/signals.hpp"
#include "daemon/status/listener.hpp"
#include "drivers/drivers.hpp"
#include "model/types/time.hpp"
#include "support/log.hpp"
#include "support/log_setup.hpp"
#include "support/text.hpp"

namespace rh::daemon {
namespace {

constexpr Duration between_samples(1'000);
/// One slow server must not hold up the other subscriptions for long, and systemd waits 90 s.
constexpr std::chrono::seconds longest_set_up(30);

bool log_and_pass(const Problems& problems) {
    log_briefly({.warnings = problems.warnings});
    for (const Failure& error : problems.errors) log::milestone(describe(error), log::Level::Error);
    return problems.errors.empty();
}

/// Such as `2 streaming, 1 stopped (shop)`.
std::string in_words(const Workers& workers) {
    std::map<State, std::vector<std::string>> by_state;
    for (const auto& worker : workers) by_state[worker->metrics().state()].push_back(worker->name());
    std::vector<std::string> parts;
    for (const auto& [state, names] : by_state) {
        parts.push_back(fmt::format("{} {}", names.size(), name_of(state)));
        if (state != State::Streaming) parts.back() += " (" + join(names) + ")";
    }
    return join(parts);
}

class Supervisor {
public:
    explicit Supervisor(const DaemonOptions& daemon_options)
        : daemon_options_(daemon_options),
          duties_{.measures_exits = daemon_options.listen || manager_.watchdog(),
                  .polls_backlog = daemon_options.listen.has_value()} {}

    Status run() {
        if (!start()) return Status::Usage;
        manager_.ready();
        while (!signals::is_end_asked() && has_reason_to_stay()) {
            if (signals::take_reload()) reload();
            attend();
        }
        const bool was_asked = signals::is_end_asked();
        manager_.stopping();
        for (const auto& worker : workers_) worker->ask_to_end();
        const auto has_ended = [](const auto& worker) { return worker->has_ended(); };
        while (!leaving_.empty() || !std::all_of(workers_.begin(), workers_.end(), has_ended)) attend();

        Status worst = Status::Ok;
        for (const auto& worker : workers_) {
            daemon_options_.report(worker->subscription(), worker->outcome());
            worst = std::max(worst, worker->outcome().status);
        }
        return was_asked ? Status::Ok : worst;
    }

private:
    /// No subscription applies a change before all are known to be set up right.
    bool start() {
        ReloadPlan plan = plan_reload(daemon_options_, drivers_, duties_, {}, 1);
        const auto call_off = [&](const Failure& failure) {
            for (const ReloadPlan::Entry& entry : plan.entries) {
                if (entry.loaded) entry.loaded->subscription.call_off(failure);
            }
        };
        if (!log_and_pass(plan.problems)) {
            call_off(plan.problems.errors.front());
            return false;
        }
        try {
            if (daemon_options_.listen) listener_.emplace(*daemon_options_.listen, [this] { return overview(); });
        } catch (const Error& error) {
            call_off(error.failure());
            throw;
        }
        take_up(plan);
        if (std::any_of(workers_.begin(), workers_.end(), [](const auto& each) { return each->is_misconfigured(); }))
            return false;
        for (const auto& worker : workers_) worker->release();
        if (listener_) listener_->serve();
        return true;
    }

    void reload() {
        manager_.reloading();
        const std::uint64_t number = reloads_.accepted + 2;
        ReloadPlan plan = plan_reload(daemon_options_, drivers_, duties_, workers_, number);
        if (plan.problems.errors.empty()) check_plan(plan);
        if (log_and_pass(plan.problems)) {
            publish({reloads_.accepted + 1, reloads_.refused});
            log::milestone(fmt::format("{} is accepted as configuration {}", daemon_options_.config_path, number));
            take_up(plan);
            for (const auto& worker : workers_) worker->release();
        } else {
            publish({reloads_.accepted, reloads_.refused + 1, Notice("refused", plan.problems.errors.front())});
            log::milestone(fmt::format("the reload is refused, and configuration {} runs on", number - 1),
                           log::Level::Error);
        }
        manager_.ready();
    }

    void publish(const Reloads& reloads) {
        const std::lock_guard lock(mutex_);
        reloads_ = reloads;
    }

    void take_up(ReloadPlan& plan) {
        Workers next;
        for (const ReloadPlan::Entry& entry : plan.entries) next.push_back(entry.worker);
        for (const auto& worker : workers_) {
            if (std::find(next.begin(), next.end(), worker) != next.end()) continue;
            worker->ask_to_end();
            leaving_.push_back(worker);
        }
        for (ReloadPlan::Entry& entry : plan.entries) {
            if (!entry.is_new && entry.loaded) entry.worker->hand_over(std::move(entry.loaded));
        }
        for (ReloadPlan::Entry& entry : plan.entries) {
            if (entry.is_new) entry.worker->start(std::move(entry.loaded));
            if (entry.is_unchanged)
                log::milestone(fmt::format("subscription {}: it is unchanged, and runs on", entry.worker->name()));
        }
        const Clock::time_point deadline = Clock::now() + longest_set_up;
        const auto has_set_up = [](const auto& worker) { return worker->has_set_up(); };
        while (!std::ranges::all_of(next, has_set_up) && !signals::is_end_asked() && Clock::now() < deadline) attend();
        const std::lock_guard lock(mutex_);
        workers_.swap(next);
    }

    /// It stays for a subscription that has stopped on the way, which a reload can resume, but not for one that has
    /// never got going.
    [[nodiscard]] bool has_reason_to_stay() const {
        return std::any_of(workers_.begin(), workers_.end(), [](const auto& worker) {
            return !worker->is_at_rest() || (worker->metrics().has_met_a_change() && !worker->reads_pipe());
        });
    }

    /// Waits for news, and does what is due every second.
    void attend() {
        manager_.set_status(in_words(workers_));
        const Duration until_sample = std::chrono::ceil<Duration>(next_sample_ - Clock::now());
        signals::wait(std::min(until_sample, manager_.watchdog().value_or(Duration::max()) / 3));

        Clock::time_point pulse = Clock::now();
        for (const auto& worker : workers_) pulse = std::min(pulse, worker->metrics().pulse());
        // A restart would only begin a slow statement again.
        manager_.feed_watchdog(std::max(pulse, clients::PeerWatch::last_seen_working()));
        see_off_leavers();
        if (Clock::now() < next_sample_) return;
        next_sample_ = Clock::now() + between_samples;
        for (const auto& worker : workers_) worker->metrics().sample();
        log::tell_of_repeats(std::chrono::minutes(1));
    }

    void see_off_leavers() {
        std::erase_if(leaving_, [&](const auto& worker) {
            if (!worker->has_ended()) return false;
            log::milestone(fmt::format("subscription {}: it is no longer configured, and has ended", worker->name()));
            daemon_options_.report(worker->subscription(), worker->outcome());
            return true;
        });
    }

    Overview overview() {
        const std::lock_guard lock(mutex_);
        Overview overview{started_, reloads_};
        for (const auto& worker : workers_) overview.subscriptions.push_back(worker->metrics().view());
        return overview;
    }

    const DaemonOptions& daemon_options_;
    const std::int64_t started_ = time::now_micros();
    BuiltInDrivers drivers_;
    ServiceManager manager_;
    const Worker::Duties duties_;
    Clock::time_point next_sample_ = Clock::now();
    Workers leaving_;

    std::mutex mutex_;  ///< Held to write the next two, and by the listener to read them.
    Workers workers_;
    Reloads reloads_;
    std::optional<Listener> listener_;
};

}  // namespace

Status supervise(const DaemonOptions& daemon_options) {
    signals::install();
    log::hold_down_repeats();
    const Status status = Supervisor(daemon_options).run();
    log::tell_of_repeats({});
    return status;
}

}  // namespace rh::daemon
