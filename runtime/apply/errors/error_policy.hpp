#pragma once

#include <optional>
#include <set>
#include <utility>

#include "apply/commit/progress.hpp"
#include "apply/context.hpp"
#include "apply/errors/kept_changes.hpp"
#include "apply/transactions/source_transaction.hpp"

namespace rh {

/// Applies changes one by one under `on_error`: each is written, skipped, held or made to wait, or it stops the run.
class ErrorPolicy {
public:
    ErrorPolicy(const ApplyContext& context, Progress& progress);

    /// `first_try` is the failure of a try that has been made already. A stop is thrown.
    void apply(const Numbered& numbered, std::optional<Failure> first_try = {});
    /// Comes instead for a change that its target has taken already. A stop is thrown.
    void leave_out(const Change& change);
    /// Whether the change is behind a held one.
    [[nodiscard]] bool must_wait(const Change& change, TableApplier& table);

    void end_transaction() {
        if (is_in_transaction_) close_transaction();
    }
    /// Takes back what a target, or all of them, did for a source transaction that will not be finished.
    void abandon_transaction(TargetTransaction& target);
    void abandon_transaction();
    void end_batch() { taken_.let_go_of_batch(); }

private:
    /// What the open source transaction has been to several targets. `Verdicts` lays out why.
    struct Span {
        state::Verdict verdict;
        std::set<std::size_t> targets;     ///< Those that take a part of it now.
        std::optional<std::size_t> ahead;  ///< One that has committed its part.
        /// The failure that has set it aside, where that is a stop if a target turns out to be ahead.
        std::optional<std::pair<state::Stop, Failure>> late_failure;
    };

    void follow_verdict(const Change& change);
    void note_own_failure(const Change& change, const TableApplier* table, const Failure& failure);
    void require_whole();
    void store_verdict();
    void open_transaction(const Change& first);
    void close_transaction();
    void refuse_transaction(SourceTransaction::Refusal refusal);
    /// Undoes it, and sets aside the changes that it has had so far.
    void set_transaction_aside(const Change& blamed, std::optional<ChangeFailure> failure_of_all);
    bool may_be_held(const Change& change, const TableApplier* table) const;
    /// With no failure, the change waits.
    void set_aside_with_transaction(const Change& change, std::uint64_t record,
                                    const std::optional<ChangeFailure>& failed);
    void set_aside(const Change& change, std::uint64_t record, const std::optional<ChangeFailure>& failed);
    bool notify_lets_it_in(const Change& change, std::uint64_t record, const ChangeFailure& failed);
    void hold(const Change& change, TableApplier* table, const std::optional<ChangeFailure>& failed);
    void count_skip(const Change& change);
    [[nodiscard]] state::Stop stop_at(const Change& change, const TableApplier* table, const Failure& failure) const;
    [[noreturn]] void stop(const Change& change, const TableApplier* table, ChangeFailure failed);
    [[noreturn]] void fail_at_limit(const Change& change, std::string_view what, std::string next_step) const;

    ChangeApplier& applier_;
    const PipelineConfig& pipeline_;
    NotifyEvents& notify_events_;
    FailureMemory& memory_;
    Progress& progress_;
    bool takes_whole_transactions_;
    bool shares_transactions_;
    bool guards_transactions_;
    bool guards_changes_;

    bool is_in_transaction_ = false;
    std::optional<Savepoint> transaction_;
    SourceTransaction exits_{applier_};
    std::uint64_t unit_ = 0;
    KeptChanges taken_;
    Span span_;
    bool is_too_large_to_keep_ = false;
    bool is_set_aside_ = false;
    std::optional<ChangeFailure> failure_of_the_rest_;
};

}  // namespace rh
