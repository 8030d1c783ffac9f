#pragma once

#include <optional>
#include <vector>

#include "sources/postgres/load/planner.hpp"
#include "sources/postgres/stream/relations.hpp"
#include "sources/postgres/stream/table_positions.hpp"
#include "sources/postgres/stream/transport.hpp"

namespace rh::postgres {

/// Turns the frames of a transport into changes and boundaries, and keeps the place in the stream.
class Transactions final : private pgoutput::Handler {
public:
    /// `connection` answers questions about the source's tables. It begins where `tables` needs it to.
    Transactions(Connection& connection, TableRouting& routing, LoadPlanner& planner, SchemaWatch& watch,
                 TablePositions& tables, const Limits& limits, bool is_approved);

    void take(const Frame& frame, Batch& batch);
    /// Must be called before frames go into another batch.
    void begin_batch() { origin_.reset(); }

    [[nodiscard]] bool is_inside_one() const { return is_inside_; }
    [[nodiscard]] const StreamPosition& place() const { return place_; }
    /// Between two transactions: there is no further commit before `position`.
    void advance_to(Lsn position) { place_.position = std::max(place_.position, position); }

    TablePositions& tables() { return tables_; }
    SchemaWatch& watch() { return watch_; }

    /// How far the place has moved since the last boundary, over log that held no change.
    [[nodiscard]] Lsn unmarked_bytes() const { return aligned_to_ != nullptr ? 0 : place_.position - marked_.position; }
    /// Adds a boundary at the place.
    Boundary& mark(Batch& batch);
    void mark_chunk(Batch& batch, Chunk chunk, std::uint64_t records);
    /// Until it is called with null, no boundary is added, and a table that is partly copied takes only the
    /// transactions that `snapshot` includes.
    void align_to(const SnapshotVisibility* snapshot) { aligned_to_ = snapshot; }

private:
    void begin(const pgoutput::Begin& begin) override;
    void commit(Lsn end) override;
    void relation(const pgoutput::Relation& sent) override;
    void row(const pgoutput::RowChange& change) override;
    void truncate(std::span<const std::uint32_t> relations) override;

    void reach(Lsn position);
    Origin next_origin();
    bool takes(TableSync& sync);
    void omit(const SentTable& table);
    bool cut_to_copied(pgoutput::RowChange& change, const SentTable& table, TableSync& sync);
    void add(Route& route, Origin origin);

    Connection& connection_;
    LoadPlanner& planner_;
    SchemaWatch& watch_;
    TablePositions& tables_;
    const SourceSettings& config_;
    const Limits& limits_;
    pgoutput::Decoder decoder_;
    Relations relations_;

    StreamPosition place_;
    StreamPosition marked_;
    const SnapshotVisibility* aligned_to_ = nullptr;
    std::vector<pgoutput::Datum> whole_row_;
    bool is_inside_ = false;
    pgoutput::Begin transaction_;
    std::uint64_t sequence_;
    std::optional<Origin> origin_;  ///< What the changes of this transaction share, with its text in this batch.
    const Frame* frame_ = nullptr;
    Batch* batch_ = nullptr;
};

}  // namespace rh::postgres
