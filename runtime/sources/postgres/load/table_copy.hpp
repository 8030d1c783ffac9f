#pragma once

#include <optional>
#include <vector>

#include "sources/postgres/load/snapshot.hpp"
#include "sources/postgres/row_maker.hpp"

namespace rh::postgres {

/// The published rows of one table in a snapshot, as the changes of a refresh for one rule. Only one copy of a
/// snapshot can be read at a time.
class TableCopy {
public:
    /// `salt` keeps the ids of its changes apart from those of an earlier load of the same rows.
    TableCopy(Snapshot& snapshot, Catalog& catalog, const Limits& limits, const TableSync& sync, std::uint64_t salt);

    /// Adds one of the steps around the rows.
    void add_step(Batch& batch, Operation operation);
    /// Adds rows until the batch is full or none has come for `wait`. False after the last.
    bool add_rows(Batch& batch, Duration wait);

    [[nodiscard]] std::uint64_t rows() const { return rows_; }
    /// 0 where the server has not yet counted them.
    [[nodiscard]] double estimated_rows() const;

private:
    void start_member();
    void add_row(Batch& batch, std::span<char> line, Origin& origin);
    void add(Batch& batch, RowMaker& maker, const Origin& origin) const;
    [[nodiscard]] Origin origin_in(Arena& arena) const;

    Snapshot& snapshot_;
    Catalog& catalog_;
    const Limits& limits_;
    const TableSync& sync_;
    std::vector<const PublishedTable*> members_;
    std::size_t next_member_ = 0;
    CopyReader copy_;
    std::optional<RowMaker> maker_;  ///< Of the member that is being copied.
    std::vector<pgoutput::Datum> fields_;
    std::uint64_t rows_ = 0;
    std::uint64_t seed_;
    std::int64_t began_;
};

}  // namespace rh::postgres
