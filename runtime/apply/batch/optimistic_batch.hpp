#pragma once

#include <optional>
#include <vector>

#include "apply/row/change_applier.hpp"

namespace rh {

/// A change with its number in the import.
struct Numbered {
    const Change* change = nullptr;
    std::uint64_t record = 0;
};

/// Changes that are taken to succeed: their before exits are called and their writes queued, under one savepoint.
///
/// One rule keeps that the same as `row` mode. When anything unusual happens, the chunk is undone and its changes are
/// applied again one by one.
class OptimisticBatch {
public:
    explicit OptimisticBatch(ChangeApplier& applier) : applier_(applier) {}
    ~OptimisticBatch() { discard(); }

    [[nodiscard]] bool empty() const { return !savepoint_; }
    /// False for a while after a chunk was undone, since the next would likely be too.
    bool is_worth_trying() {
        if (rest_ == 0) return true;
        --rest_;
        return false;
    }

    enum class Added {
        Queued,
        Last,    ///< It needed the target's answer and has had it, so the chunk must be closed.
        Failed,  ///< An exit failed it, and it left nothing behind. It is not part of the chunk.
        Spoilt,  ///< It is part of the chunk, which will be undone when it is closed.
    };
    Added add(const Numbered& numbered, TableApplier& table, std::optional<Failure>& failure);

    /// Counts a batch that the chunk points into, and is true once it should be closed to let go of them.
    bool is_full_with(std::size_t batch_bytes);

    /// Makes the writes and calls the after exits. Returns the changes to apply again, or none where all went well.
    std::vector<Numbered> close();
    void discard() noexcept;

private:
    bool finish_work();
    void clear() noexcept;

    ChangeApplier& applier_;
    std::optional<Savepoint> savepoint_;
    Arena arena_;
    std::vector<Numbered> changes_;
    std::vector<TableApplier::AfterCall> after_calls_;
    bool is_aborted_ = false;
    std::size_t most_bytes_ = 0;
    std::size_t batch_bytes_ = 0;
    std::size_t rest_ = 0;
    std::size_t last_rest_ = 0;
};

}  // namespace rh
