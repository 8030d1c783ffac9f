#pragma once

#include <memory>
#include <optional>

#include "apply/batch/batch_policy.hpp"
#include "apply/commit/target_transaction.hpp"
#include "mapping/mapping.hpp"

namespace rh {

/// Makes the writes that the mapping of one version of a table wants: at once, or through the target's queue.
class TableWriter {
public:
    /// `plan` and `conflicts` must outlive it.
    TableWriter(TargetTransaction& target, const TableRule& rule, const TablePlan& plan, const ModeChoice& choice,
                ConflictHost& conflicts, Sharing sharing);

    /// Whether a write that fails needs no savepoint.
    [[nodiscard]] bool is_atomic() const { return is_atomic_; }
    void begin_snapshot() { mapping_->begin_snapshot(); }

    /// Nothing where the change needs the target's answers and the queue cannot catch up: its batch must be redone.
    std::optional<Written> write(Write write);
    Written clear(const Change& change, Arena& arena);

private:
    /// Returns the rows that it touched. A queued write is taken to touch those expected, which the flush checks.
    std::uint64_t make(const WantedWrite& wanted);

    WriteQueue& queue_;
    std::unique_ptr<TargetTable> table_;
    std::unique_ptr<Mapping> mapping_;
    std::optional<TableWriteBuffer> buffer_;
    bool is_atomic_;
};

}  // namespace rh
