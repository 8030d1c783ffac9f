#include "daemon/status/backlog_poller.hpp"

#include <algorithm>
#include <ctime>
#include <numeric>

#include "daemon/status/inspector.hpp"

namespace rh::daemon {
namespace {

constexpr std::chrono::seconds shortest_rest(1);
constexpr std::chrono::seconds rest_after_failure(5);
/// A look at a gzip file or a full spool reads all of it, so the rest grows with the work.
constexpr int rest_per_cpu_time = 200;
constexpr int rest_per_wall_time = 10;
constexpr std::chrono::minutes longest_rest(10);
/// Asking which tables are left out takes a new connection and the whole catalog, so it is done less often.
constexpr std::chrono::seconds shortest_rest_of_catalog(5);
constexpr int rest_per_catalog_time = 50;
/// So that a target file that was replaced is seen.
constexpr std::chrono::minutes life_of_connections(5);

std::chrono::nanoseconds thread_time() {
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

std::uint64_t sum(const std::vector<std::uint64_t>& counts) {
    return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

/// Looks at one configuration's subscription again and again.
class Rounds {
public:
    Rounds(std::shared_ptr<const Config> config, const PipelineConfig& pipeline)
        : config_(std::move(config)), pipeline_(pipeline) {}

    /// Returns how long to rest.
    Clock::duration look(SubscriptionMetrics& metrics) {
        // Servers lock an account whose logins keep failing.
        if (metrics.waits_for_login() || (is_refused_ && Clock::now() - refused_at_ < pipeline_.login_retry)) {
            metrics.set_backlog({.left_out = left_out_});
            return shortest_rest;
        }
        metrics.begin_measuring();
        Backlog backlog;
        Clock::duration rest = rest_after_failure;
        try {
            connect();
            const Clock::time_point began = Clock::now();
            const std::chrono::nanoseconds used_before = thread_time();
            const StoredStatus stored = inspector_->stored();
            backlog.held = sum(stored.held);
            backlog.waiting = sum(stored.waiting);
            backlog.loads = stored.loads;
            backlog.lag = inspector_->lag(stored.bookmarks);
            rest = std::max((thread_time() - used_before) * rest_per_cpu_time,
                            (Clock::now() - began) * rest_per_wall_time);
            look_for_left_out();
        } catch (const std::exception& error) {
            // The subscription meets the same fault, and reports it.
            inspector_.reset();
            const auto* const known = dynamic_cast<const Error*>(&error);
            is_refused_ = known != nullptr && known->failure().outage == Outage::Login;
            refused_at_ = Clock::now();
        }
        backlog.left_out = left_out_;
        metrics.set_backlog(std::move(backlog));
        return std::clamp<Clock::duration>(rest, shortest_rest, longest_rest);
    }

private:
    void look_for_left_out() {
        const Clock::time_point began = Clock::now();
        if (began < catalog_due_) return;
        left_out_ = inspector_->left_out();
        const Clock::duration rest = (Clock::now() - began) * rest_per_catalog_time;
        catalog_due_ = began + std::clamp<Clock::duration>(rest, shortest_rest_of_catalog, longest_rest);
    }

    void connect() {
        if (inspector_ && Clock::now() - connected_ < life_of_connections) return;
        inspector_.emplace(*config_, pipeline_);
        connected_ = Clock::now();
    }

    std::shared_ptr<const Config> config_;
    const PipelineConfig& pipeline_;
    std::optional<Inspector> inspector_;
    Clock::time_point connected_;
    std::vector<std::string> left_out_;
    Clock::time_point catalog_due_;
    bool is_refused_ = false;
    Clock::time_point refused_at_;
};

}  // namespace

BacklogPoller::~BacklogPoller() {
    {
        const std::lock_guard lock(mutex_);
        is_closing_ = true;
    }
    news_.notify_one();
    thread_.join();
}

void BacklogPoller::look_at(std::shared_ptr<const Config> config, const PipelineConfig& pipeline) {
    const std::lock_guard lock(mutex_);
    config_ = std::move(config);
    pipeline_ = &pipeline;
    news_.notify_one();
}

void BacklogPoller::run() {
    std::optional<Rounds> rounds;
    for (Clock::duration rest = longest_rest;; rest = rounds ? rounds->look(metrics_) : rest) {
        std::unique_lock lock(mutex_);
        news_.wait_for(lock, rest, [&] { return is_closing_ || config_ != nullptr; });
        if (is_closing_) return;
        std::shared_ptr<const Config> config = std::move(config_);
        const PipelineConfig* const pipeline = pipeline_;
        lock.unlock();
        if (config) rounds.emplace(std::move(config), *pipeline);
    }
}

}  // namespace rh::daemon
