#pragma once

#include <functional>
#include <optional>

#include "apply/commit/progress.hpp"
#include "apply/errors/change_dispatcher.hpp"

namespace rh {

/// What a pipeline's commits mean to the pipelines above and below it.
class CommitHooks {
public:
    virtual ~CommitHooks() = default;

    /// A target that is left open when its pipeline ends, for the outermost caller to commit.
    [[nodiscard]] virtual bool defers(const TargetTransaction& /*target*/) const { return false; }
    virtual void before_commit() {}
    virtual void after_commit() {}
    /// Every target has committed all that was read, with a bookmark that keeps it from being read again.
    virtual void after_checkpoint() {}
    /// The pipeline has failed, and its own targets have taken their `on_failure` action.
    virtual void after_failure(bool /*targets_are_sound*/) noexcept {}
};

/// All that bursts are applied with. It outlives them.
struct ApplyContext {
    ChangeApplier& applier;
    NotifyEvents& notify_events;
    FailureMemory& memory;
    CommitHooks& commit_hooks;
    BurstObserver* observer = nullptr;  ///< Only the outermost pipeline has one.
};

/// Cuts a pipeline into bursts, and commits or rolls back each target as its scope and `on_failure` say. Every command
/// that applies a stream of changes goes through here.
class BurstRunner {
public:
    /// Told of a bookmark once every target has committed it, and whether it ends a pipeline.
    using Committed = std::function<void(const Bookmark&, bool)>;

    BurstRunner(const ApplyContext& context, const BurstConfig& config, Progress& progress, Committed committed = {});

    /// False where it gave up on a request to stop. A failure is thrown, after the targets have acted on it.
    bool take(const Batch& batch);

    /// Ends the burst, which must be between two source transactions.
    void finish(bool ends_input);
    /// The source has run dry, so there is no backlog to make large bursts for.
    void shrink();
    /// Acts on a failure that did not come from a change, and throws it.
    [[noreturn]] void fail_with(const Error& error);

    [[nodiscard]] bool can_finish() const { return has_work_ && !is_in_transaction_; }
    [[nodiscard]] bool has_work() const { return has_work_; }
    /// Whether a stop would now lose changes that the source has been told to forget.
    [[nodiscard]] bool must_go_on() const { return is_acknowledged_early_ && is_in_transaction_; }
    [[nodiscard]] BurstObserver* observer() const { return observer_; }
    [[nodiscard]] std::uint64_t finished() const { return finished_; }
    /// How long this burst waits for more on a dry source.
    [[nodiscard]] Duration latency() const;
    /// How many of the latest batches must be kept.
    [[nodiscard]] std::size_t batches_kept() const { return dispatcher_.batches_kept(); }

    /// Finishes with them, so that they can be freed.
    void let_go_of_batches();
    /// The same after an exception, where the burst will not be finished.
    void drop_batches() noexcept { dispatcher_.discard_chunk(); }

private:
    bool take_transactions(const Batch& batch);
    void apply_up_to(const Batch& batch, std::size_t end, std::size_t boundary);
    void look_ahead(const Batch& batch, std::size_t boundary);
    [[nodiscard]] bool is_left_out(const Change& change) const;
    void count_record(const Change& change);
    void count_omissions(const Batch& batch, std::size_t boundary);
    void keep_pace();
    void reach(const Boundary& boundary);
    void keep_last_bookmark();
    [[nodiscard]] bool is_full() const;
    void commit_targets(bool ends_input);
    void commit(std::size_t target);
    void acknowledge(bool ends_input);
    void close_targets(const Error& error, std::optional<std::size_t> at_target);
    void act_on_failure(std::size_t target);

    ChangeApplier& applier_;
    Targets& targets_;
    NotifyEvents& notify_events_;
    FailureMemory& memory_;
    CommitHooks& commit_hooks_;
    BurstObserver* observer_;
    bool is_acknowledged_early_;
    const BurstConfig& config_;
    Progress& progress_;
    Committed committed_;
    ChangeDispatcher dispatcher_;

    std::uint64_t most_updates_;  ///< In an automatic burst.
    std::uint64_t burst_size_;
    std::uint64_t finished_ = 0;
    std::uint64_t records_ = 0;
    std::uint64_t updates_ = 0;
    ReadCounts reads_;
    bool has_work_ = false;
    bool is_in_transaction_ = false;
    bool ended_on_commit_mark_ = false;
    Clock::time_point began_;
    std::int64_t source_time_ = 0;  ///< Of the burst's last change.
    Clock::time_point next_turn_;
    std::optional<Error> failure_;
    bool has_acted_on_failure_ = false;

    std::size_t next_change_ = 0;
    std::size_t next_omission_ = 0;
    std::size_t previewed_ = 0;
    const BookmarkView* last_bookmark_ = nullptr;
    std::map<std::string, Bookmark> unacknowledged_;
    std::optional<Bookmark> latest_;
    std::optional<std::pair<std::uint64_t, std::uint64_t>> last_record_;
};

}  // namespace rh
