#pragma once

#include <deque>
#include <optional>
#include <set>
#include <vector>

#include "apply/batch/optimistic_batch.hpp"
#include "apply/report/notify_events.hpp"
#include "state/stops.hpp"

namespace rh {

/// What the failure policy remembers from one connection to the next.
struct FailureMemory {
    /// When changes were skipped on error, as far back as `error_limit` looks.
    std::deque<Clock::time_point> skips;
    std::size_t uncommitted_skips = 0;
    /// Changes that stopped earlier runs, and that may be held now.
    std::vector<state::Stop> holds;
    std::set<std::string> holds_met;
    /// The change that stops this run.
    std::optional<state::Stop> stop;
};

/// Settles each change of a stream: it is applied, skipped, held, made to wait, or it stops the run.
class ChangeDispatcher {
public:
    ChangeDispatcher(ChangeApplier& applier, NotifyEvents& notify_events, FailureMemory& memory);

    /// `record` is the change's number in its import. A stop is thrown.
    void take(const Change& change, std::uint64_t record);

    void end_transaction() {
        if (is_in_transaction_) close_transaction();
    }
    /// Takes back what a target, or all of them, did for a source transaction that will not be finished.
    void abandon_transaction(TargetTransaction& target);
    void abandon_transaction();

    /// How many of the latest batches have changes that it may still need.
    [[nodiscard]] std::size_t batches_kept() const { return keeps_changes() ? batches_kept_ : 0; }
    /// Settles the changes that were taken to succeed. It must come before a commit.
    void close_chunk();
    void end_batch(const Batch& batch) {
        // While the source has nothing to give, the target may as well be busy.
        if (!chunk_.empty() && (batch.empty() || chunk_.is_full_with(batch.bytes()))) close_chunk();
        ++batches_kept_;
    }
    /// Gives up on them, and aborts the burst.
    void discard_chunk() noexcept { chunk_.discard(); }

private:
    [[nodiscard]] bool keeps_changes() const { return !taken_.empty() || !chunk_.empty(); }
    bool queue(const Change& change, std::uint64_t record);
    void settle(const Change& change, std::uint64_t record, std::optional<Failure> first_try = {});
    void open_transaction(const Change& first);
    void close_transaction();
    [[nodiscard]] bool must_wait(const Change& change, const TableApplier& table);
    bool may_be_held(const Change& change, const TableApplier* table) const;
    /// With no blame, the change waits.
    void set_aside_with_transaction(const Change& change, std::uint64_t record,
                                    const std::optional<ChangeFailure>& failed);
    void set_aside(const Change& change, std::uint64_t record, const std::optional<ChangeFailure>& failed);
    bool notify_lets_it_in(const Change& change, std::uint64_t record, const ChangeFailure& failed);
    void hold(const Change& change, TableApplier* table, const std::optional<ChangeFailure>& failed);
    void count_skip(const Change& change);
    [[noreturn]] void stop(const Change& change, const TableApplier* table, ChangeFailure failed);
    [[noreturn]] void fail_at_limit(const Change& change, std::string_view what, std::string next_step) const;

    ChangeApplier& applier_;
    const PipelineConfig& pipeline_;
    NotifyEvents& notify_events_;
    FailureMemory& memory_;
    bool guards_transactions_;
    bool guards_changes_;
    bool queues_;
    OptimisticBatch chunk_;
    std::size_t batches_kept_ = 0;

    bool is_in_transaction_ = false;
    std::optional<Savepoint> transaction_;
    std::uint64_t unit_ = 0;
    std::vector<Numbered> taken_;
    bool is_too_large_to_keep_ = false;
    bool is_set_aside_ = false;
    std::optional<ChangeFailure> failure_of_the_rest_;
};

}  // namespace rh
