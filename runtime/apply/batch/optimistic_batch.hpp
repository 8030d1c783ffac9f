#pragma once

#include <optional>
#include <vector>

#include "apply/row/change_applier.hpp"

namespace rh {

/// Changes that are taken to succeed, which is what makes `batch` and `net` fast.
///
///  1. One savepoint is set for the whole batch.
///  2. Each change goes through its mapping and before exits, and its write is queued.
///  3. The queue is flushed as sets. Every write must touch exactly one row.
///  4. The after exits are called in the order of their changes, and what they emit is flushed.
///  5. If all went as expected, the savepoint is released. Otherwise it is rolled back, the exits are told so, and the
///     changes are applied again one by one. That one rule keeps every result the same as in `row` mode.
///
/// For three inserts, of which the second is a duplicate, under `on_error: skip`:
///
///     exits:   before 1, 2, 3                    on_rollback  before 1        before 2        before 3
///     target:  SAVEPOINT      INSERT 1,2,3 fails ROLLBACK TO          INSERT 1        refused         INSERT 3
///
/// A change that needs the target's answer, such as an upsert or an exit's `sql`, has the queue flushed first, and is
/// the batch's last.
class OptimisticBatch {
public:
    explicit OptimisticBatch(ChangeApplier& applier) : applier_(applier) {}
    ~OptimisticBatch() { discard(); }

    [[nodiscard]] bool empty() const { return !savepoint_; }

    enum class Added {
        Queued,
        Last,    ///< It is part of the batch, which must now be closed.
        Failed,  ///< An exit failed it, and it left nothing behind. It is not part of the batch.
    };
    Added add(const Numbered& numbered, TableApplier& table, std::optional<Failure>& failure);

    /// Counts a source's batch that this points into, and is true once it should be closed to let go of them.
    bool is_full_with(std::size_t batch_bytes);

    /// Takes the steps 3 to 5. Returns the changes to apply again, or none where all went well.
    std::vector<Numbered> close();
    void discard() noexcept;

private:
    bool finish_work();
    void clear() noexcept;

    ChangeApplier& applier_;
    std::optional<Savepoint> savepoint_;
    Arena arena_;
    std::vector<Numbered> changes_;
    std::vector<DeferredCall> deferred_;
    bool must_redo_ = false;
    std::size_t most_bytes_ = 0;
    std::size_t batch_bytes_ = 0;
};

}  // namespace rh
