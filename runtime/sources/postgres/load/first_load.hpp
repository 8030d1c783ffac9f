#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "load/loader.hpp"
#include "sources/postgres/load/table_copy.hpp"
#include "sources/postgres/stream/transactions.hpp"

namespace rh::postgres {

/// Sizes chunks so that the applier takes a few milliseconds over each. Whatever the exits cost, a streamed change then
/// has little queued before it. The reader is held to the applier's pace, so its own clock tells that pace.
class ChunkSizer {
public:
    std::size_t next();

private:
    std::size_t rows_ = 8;
    std::size_t chunks_ = 0;
    Clock::time_point since_;
};

/// Loads the tables that wait for it, in chunks between the transactions of the stream.
///
///  1. One snapshot is taken for all of them, and they are paused at the stream's place.
///  2. Where an earlier run has copied part of a table, that part is brought up to the snapshot: the stream goes on as
///     one transaction until it has passed the snapshot, and gives the part just the changes that the snapshot shows.
///  3. Each table is copied in the order of its key. A chunk commits with its last key.
///  4. The table is then behind, and `TablePositions` has the stream go back for what it has missed.
///
/// A table with no key commits in chunks too, but starts again after a crash. Tables that enforced foreign keys link,
/// and rows that join those of other sources, load as one transaction.
class FirstLoad {
public:
    enum class Phase { Idle, Waiting, TakingSnapshot, Aligning, Copying };

    FirstLoad(LoadPlanner& planner, Catalog& catalog, const Limits& limits)
        : planner_(planner), catalog_(catalog), limits_(limits) {}

    [[nodiscard]] Phase phase() const;
    /// Whether the stream must wait, since a load that is one transaction is open or comes next.
    [[nodiscard]] bool holds_stream() const { return !groups_.empty() && groups_.front().chunk == Chunk::Uncommitted; }
    /// The position of the latest snapshot.
    [[nodiscard]] Lsn position() const { return position_; }

    /// Loads the waiting tables as they were when the slot began.
    void adopt(const SlotCreation::Created& slot);
    /// Takes the steps 1 and 2 as far as it can. It is called between two transactions until the phase is Copying.
    void prepare(Transactions& stream, Batch& batch);
    /// Adds a chunk. True where that ends a group of tables. With `shares` the stream has its turn between chunks.
    bool copy(Transactions& stream, Batch& batch, bool shares);

private:
    struct Group {
        std::vector<TableSync*> syncs;
        Chunk chunk = Chunk::Uncommitted;
    };

    void open_snapshot();
    void pause(TableSync& sync, Transactions& stream);
    void form_groups();
    [[nodiscard]] Chunk chunks_of(const std::vector<TableSync*>& group) const;
    void begin_group(const StreamPosition& place);
    void end_group(Transactions& stream, Batch& batch);

    LoadPlanner& planner_;
    Catalog& catalog_;
    const Limits& limits_;

    std::unique_ptr<Snapshot> snapshot_;
    Phase phase_ = Phase::Idle;  ///< Of the snapshot.
    Lsn position_ = 0;
    StreamPosition paused_at_;
    std::vector<TableSync*> syncs_;
    std::deque<Group> groups_;

    /// Of the first group, once it has begun.
    std::deque<TableCopy> copies_;
    std::optional<Loader> loader_;
    std::uint64_t unmarked_rows_ = 0;
    ChunkSizer sizer_;
};

}  // namespace rh::postgres
