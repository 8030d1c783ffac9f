#pragma once

#include <optional>
#include <set>
#include <vector>

#include "sources/postgres/table_sync.hpp"

namespace rh::postgres {

/// Lets the stream go on without a table while that is loaded or refreshed, and go back for it afterwards.
///
///  1. A table is paused. Its bookmark notes the place, and the slot is confirmed no further than that.
///  2. The other tables flow. The *front* is as far as they have come.
///  3. The load ends, and the table is behind. If the stream has passed any change of it, the stream is rewound.
///  4. Short of the front only tables that are behind take changes, and their own bookmarks record that.
///  5. At the front the table joins the others, and the slot is let go.
///
///     log:     100 . . . . . . . . . . 500 . . . 600
///     orders:  flows all along ------> front ---------->
///     big:     paused, snapshot at 120 | loaded; takes 120 to 500, joins at 500 ---->
///     slot:    stays at 100 . . . . . . . . . . . . . . . . . . . . . . 500 --->
///
/// Every step commits with the rows that it covers, so a start after a crash simply begins at the earliest place.
class TablePositions {
public:
    /// `front` is where the targets' stream goes on. One that is ahead of the others has come to `fastest`.
    TablePositions(const StreamPosition& front, Lsn fastest)
        : front_(front), join_at_(std::max(front.position, fastest)) {}

    /// Must be called for a table whose state has been changed, so that it is saved with the next boundary.
    void note(TableSync& sync);
    /// Takes up a table as its bookmark has it.
    void adopt(TableSync& sync);
    void pause(TableSync& sync, const StreamPosition& place);

    /// Whether the table takes its changes of a transaction. It notes what that means for the table's place.
    bool takes(TableSync& sync, const pgoutput::Begin& transaction);
    [[nodiscard]] bool has_touched() const { return !touched_.empty(); }
    [[nodiscard]] bool is_replay(const pgoutput::Begin& transaction) const {
        return transaction.commit < front_.position;
    }

    /// Whether no table is paused or behind, so that the transaction comes whole.
    [[nodiscard]] bool all_take(const pgoutput::Begin& transaction) const {
        return apart_.empty() && !is_replay(transaction);
    }

    /// Between two transactions. True where a bookmark must now be saved.
    bool reach(const StreamPosition& place);
    /// Ends a source transaction with the bookmarks that have changed, and that of the stream.
    Boundary& mark(Batch& batch);

    [[nodiscard]] bool is_at_front() const { return reached_ >= std::max(join_at_, front_.position); }
    /// No table is behind, and no target is ahead.
    [[nodiscard]] bool is_level() const;
    [[nodiscard]] bool needs_rewind() const;
    /// The place at which the stream must begin, from which it takes no table to have missed anything.
    StreamPosition rewind();

private:
    StreamPosition front_;
    Lsn join_at_;
    Lsn reached_ = 0;
    std::set<TableSync*> apart_;  ///< Those with a place of their own.
    std::vector<TableSync*> touched_;
    std::vector<TableSync*> unsaved_;
};

}  // namespace rh::postgres
