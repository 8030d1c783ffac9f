#pragma once

#include <memory>
#include <unordered_map>

#include "sources/postgres/load/loader.hpp"
#include "sources/postgres/stream/transport.hpp"

namespace rh::postgres {

/// Turns the frames of a transport into changes and boundaries, and keeps the place in the stream.
class Transactions final : private pgoutput::Handler {
public:
    /// `connection` answers questions about the source's tables.
    Transactions(Connection& connection, TableRouting& routing, Loader& loader, const Limits& limits,
                 const StreamPosition& start);

    void take(const Frame& frame, Batch& batch);
    /// Must be called before frames go into another batch.
    void begin_batch() { origin_.reset(); }

    [[nodiscard]] bool is_inside_one() const { return is_inside_; }
    [[nodiscard]] const StreamPosition& place() const { return place_; }
    /// Between two transactions: there is no further commit before `position`.
    void advance_to(Lsn position) { place_.position = std::max(place_.position, position); }

    /// How far the place has moved since the last boundary, over log that held no change.
    [[nodiscard]] Lsn unmarked_bytes() const { return place_.position - marked_; }
    /// Adds a boundary at the place.
    Boundary& mark(Batch& batch);

private:
    struct Relation {
        Relation(Catalog& catalog, SentTable table) : maker(catalog, std::move(table)) {}

        RowMaker maker;
        std::vector<RoutedTable*> destinations;
    };

    void begin(const pgoutput::Begin& begin) override;
    void commit(Lsn end) override;
    void relation(const pgoutput::Relation& sent) override;
    void row(const pgoutput::RowChange& change) override;
    void truncate(std::span<const std::uint32_t> relations) override;

    /// Null for one that is never replicated.
    Relation* find(std::uint32_t id);
    Origin next_origin();
    void require_all_partitions(const RoutedTable& routed, std::span<const std::uint32_t> truncated);

    Connection& connection_;
    TableRouting& routing_;
    Loader& loader_;
    const SourceSettings& config_;
    const Limits& limits_;
    pgoutput::Decoder decoder_;
    std::unordered_map<std::uint32_t, std::unique_ptr<Relation>> relations_;

    StreamPosition place_;
    Lsn marked_;
    bool is_inside_ = false;
    pgoutput::Begin transaction_;
    std::uint64_t sequence_;
    std::optional<Origin> origin_;  ///< What the changes of this transaction share, with its text in this batch.
    const Frame* frame_ = nullptr;
    Batch* batch_ = nullptr;
};

}  // namespace rh::postgres
