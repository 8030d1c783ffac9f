#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/batch.hpp"
#include "schema/catalog.hpp"

namespace rh {

/// A name without what people vary when they type a header: letter case, and blanks or hyphens for underscores.
std::string loose_name(std::string_view name);

/// What the rows of a file and of a query share: finding their columns in the table, and becoming changes.
class RefreshTable {
public:
    static constexpr std::size_t no_column = SIZE_MAX;

    /// `given` has a column for each field of a row, with an empty name for one that is not wanted. A name is matched
    /// to `known` exactly or else loosely, and one that matches none is a new column. `place` is for messages, and
    /// `journal` for the changes' origins.
    RefreshTable(Catalog& catalog, std::size_t rule, std::vector<Column> given, const Table& known,
                 const std::string& place, std::string journal);

    [[nodiscard]] const SourceTable& table() const { return *table_; }
    /// For each field, its index in the table.
    [[nodiscard]] const std::vector<std::size_t>& columns() const { return columns_; }

    /// Adds an insert whose columns are all absent, for the caller to fill. Its position is `prefix` and `number`.
    MutableRow add_row(Batch& batch, std::string_view prefix, std::uint64_t number, std::uint64_t digest);

    /// Rejects the last row. `kept` has a value for each column of the table, for a replay to start from.
    void reject_last(Batch& batch, Failure failure, Row kept) const;

private:
    const SourceTable* table_ = nullptr;
    std::vector<std::size_t> columns_;
    std::string journal_;
    const char* batch_journal_ = "";
    std::int64_t started_;
    std::uint64_t rows_ = 0;
};

}  // namespace rh
