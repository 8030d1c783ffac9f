#pragma once

#include <optional>
#include <vector>

#include "apply/context.hpp"
#include "apply/transactions/source_transaction.hpp"

namespace rh {

/// Applies changes one by one under `on_error`: each is written, skipped, held or made to wait, or it stops the run.
class ErrorPolicy {
public:
    explicit ErrorPolicy(const ApplyContext& context);

    /// `first_try` is the failure of a try that has been made already. A stop is thrown.
    void apply(const Numbered& numbered, std::optional<Failure> first_try = {});
    /// Whether the change is behind a held one.
    [[nodiscard]] bool must_wait(const Change& change, TableApplier& table);

    void end_transaction() {
        if (is_in_transaction_) close_transaction();
    }
    /// Takes back what a target, or all of them, did for a source transaction that will not be finished.
    void abandon_transaction(TargetTransaction& target);
    void abandon_transaction();
    /// Under `error_unit: transaction`, a later failure can still set earlier changes aside.
    [[nodiscard]] bool keeps_changes() const { return !taken_.empty(); }

private:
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
    [[noreturn]] void stop(const Change& change, const TableApplier* table, ChangeFailure failed);
    [[noreturn]] void fail_at_limit(const Change& change, std::string_view what, std::string next_step) const;

    ChangeApplier& applier_;
    const PipelineConfig& pipeline_;
    NotifyEvents& notify_events_;
    FailureMemory& memory_;
    bool takes_whole_transactions_;
    bool guards_transactions_;
    bool guards_changes_;

    bool is_in_transaction_ = false;
    std::optional<Savepoint> transaction_;
    SourceTransaction exits_{applier_};
    std::uint64_t unit_ = 0;
    std::vector<Numbered> taken_;
    bool is_too_large_to_keep_ = false;
    bool is_set_aside_ = false;
    std::optional<ChangeFailure> failure_of_the_rest_;
};

}  // namespace rh
