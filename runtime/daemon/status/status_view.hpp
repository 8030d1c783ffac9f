#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "apply/report/exit_meter.hpp"
#include "apply/report/summary.hpp"
#include "ports/source.hpp"

/// All that `--listen` shows. Nothing here may hold a row value or a secret. Moments are microseconds from 1970 UTC.
namespace rh::daemon {

enum class State { Starting, Streaming, Waiting, Stalled, Stopped, Ended };
constexpr std::array<std::string_view, 6> state_names = {"starting", "streaming", "waiting",
                                                         "stalled",  "stopped",   "ended"};

constexpr std::string_view name_of(State state) {
    return state_names[static_cast<std::size_t>(state)];
}

/// As much of a failure as anybody who reaches the port may see.
struct Notice {
    Notice(std::string_view what_followed, const Failure& failure);

    std::int64_t time;
    std::string_view result;  ///< `held`, `skipped`, `waiting`, `stopped` or `refused`.
    std::string code;
    std::string place;
    std::string cause;  ///< Empty unless it is the runtime's own text.
};

struct BurstTimes {
    /// Upper bounds, in seconds.
    static constexpr std::array<double, 11> bounds = {0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 60};

    std::array<std::uint64_t, bounds.size()> up_to{};
    std::uint64_t count = 0;
    double seconds = 0;

    void add(double took);
};

struct ExitName {
    std::string pipeline;  ///< The subscription, or a nested map.
    std::string table;
    std::string exit;

    auto operator<=>(const ExitName&) const = default;
};

/// What was found in the targets and the source. Each is nothing while its server cannot be reached.
struct Backlog {
    std::optional<std::uint64_t> held;
    std::optional<std::uint64_t> waiting;
    std::optional<Lag> lag;
    std::vector<LoadProgress> loads;
    std::vector<std::string> left_out;  ///< A sentence for each table that waits to be named.
};

struct Sample {
    std::int64_t time = 0;
    std::uint64_t read = 0;
    double lag_seconds = 0;
};

struct StatusView {
    std::string name;
    std::string_view source;
    std::vector<std::string_view> targets;
    std::uint64_t configuration = 0;

    State state = State::Starting;
    std::int64_t since = 0;
    std::optional<Notice> reason;  ///< Why it waits or has stopped.
    double lag_seconds = 0;
    double seconds_without_progress = 0;  ///< To be idle, and able to prove it, counts as progress.
    bool is_stuck = false;                ///< That has lasted for its `stall_timeout`.
    Backlog backlog;

    Report report;
    BurstTimes bursts;
    std::map<ExitName, ExitFigures> exits;
    std::uint64_t interruptions = 0;
    std::deque<Notice> failures;  ///< The latest first.
    std::deque<Sample> history;

    [[nodiscard]] bool is_healthy() const { return state != State::Stopped && !is_stuck; }
};

struct Reloads {
    std::uint64_t accepted = 0;
    std::uint64_t refused = 0;
    std::optional<Notice> refusal;  ///< Of the last reload, if it was refused.
};

struct Overview {
    std::int64_t started = 0;
    Reloads reloads;
    std::vector<StatusView> subscriptions;

    [[nodiscard]] bool is_healthy() const;
};

/// Prometheus's text format.
std::string as_metrics(const Overview& overview);
std::string as_json(const Overview& overview);
/// The body of `/healthz`.
std::string as_health(const Overview& overview);

}  // namespace rh::daemon
