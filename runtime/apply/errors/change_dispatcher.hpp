#pragma once

#include <span>

#include "apply/batch/look_ahead.hpp"
#include "apply/batch/optimistic_batch.hpp"
#include "apply/errors/error_policy.hpp"

namespace rh {

/// Sends each change of a stream into the optimistic batch, or else through the error policy alone.
class ChangeDispatcher {
public:
    ChangeDispatcher(const ApplyContext& context, Progress& progress);

    /// Takes the first of `rest`, whose number in its import is `record`. A stop is thrown.
    void take(std::span<const Change> rest, std::uint64_t record);
    void end_transaction() { errors_.end_transaction(); }
    void end_batch(const Batch& batch);
    /// Settles the changes that were taken to succeed. It must come before a commit.
    void settle();
    /// Gives up on them, which aborts the targets that they went to.
    void discard() noexcept { optimistic_.discard(); }

    ErrorPolicy& errors() { return errors_; }
    [[nodiscard]] bool looks_ahead_on_server() const { return look_ahead_.serves_server(); }
    /// How many of the latest batches have changes that it may still need.
    [[nodiscard]] std::size_t batches_kept() const { return keeps_changes() ? batches_kept_ : 0; }

private:
    [[nodiscard]] bool keeps_changes() const { return !optimistic_.empty(); }
    bool try_optimistically(const Numbered& numbered);
    /// False where there was nothing to apply again.
    bool close_batch();

    ChangeApplier& applier_;
    OptimisticBatch optimistic_;
    ErrorPolicy errors_;
    LookAhead look_ahead_;
    bool is_redoing_ = false;
    std::size_t batches_kept_ = 0;
};

}  // namespace rh
