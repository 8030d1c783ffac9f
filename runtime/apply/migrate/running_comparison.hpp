#pragma once

#include <atomic>
#include <future>
#include <vector>

#include "apply/runtime.hpp"

namespace rh {

/// A comparison of some tables with their source, on a thread of its own, so that a daemon's stream can go on.
class RunningComparison {
public:
    RunningComparison(Runtime& runtime, const PipelineConfig& pipeline, std::vector<TableIdentity> tables);
    /// Gives it up.
    ~RunningComparison() { stop_ = true; }
    RunningComparison(const RunningComparison&) = delete;
    RunningComparison& operator=(const RunningComparison&) = delete;

    /// Any thread may ask.
    [[nodiscard]] bool is_over() const { return is_over_; }
    /// Whether it has the table, and nothing has happened to that since.
    [[nodiscard]] bool covers(const TableIdentity& table) const;
    /// Waits for it, and throws a transient fault on a request to stop. It can be called once.
    std::vector<ComparedTable> results();

private:
    [[nodiscard]] bool is_chosen(const TableRule& rule, const Table& table) const;

    Runtime& runtime_;
    const PipelineConfig& pipeline_;
    const std::vector<TableIdentity> tables_;
    std::atomic<bool> stop_ = false;
    std::atomic<bool> is_over_ = false;
    std::future<std::vector<ComparedTable>> results_;  ///< It comes last, since its end waits for the thread.
};

}  // namespace rh
