#pragma once

#include <algorithm>
#include <vector>

#include "schema/catalog.hpp"
#include "sources/postgres/server/publication.hpp"
#include "support/json_writer.hpp"

namespace rh::postgres {

/// Makes changes from the text that the server prints for one table, in the stream and in a COPY alike.
class RowMaker final : private RecordKeeper {
public:
    RowMaker(Catalog& catalog, SentTable table);
    RowMaker(const RowMaker&) = delete;
    RowMaker& operator=(const RowMaker&) = delete;

    [[nodiscard]] const SentTable& table() const { return table_; }

    /// Sets the images that `add` will use. They point into the text of `change`.
    void set_row(const pgoutput::RowChange& change, Delivery delivery);
    /// The same for an operation on the whole table.
    void set_table_operation(Operation operation, Delivery delivery);
    /// The columns that an old row holds where it is not whole.
    void set_identity(std::vector<bool> is_identity) { is_identity_ = std::move(is_identity); }

    /// Adds the change as one of the table that has this slot in the catalog.
    void add(Batch& batch, std::size_t slot, const Origin& origin) {
        catalog_.add_to_slot(batch, slot, raw_, origin, *this);
    }

private:
    void set_field(RawField& field, std::size_t column, const pgoutput::Datum& datum) const;
    void add_image(JsonObject& out, std::string_view name, const RawImage& image) const;
    [[nodiscard]] std::string store(const Change& rejected) const override;

    Catalog& catalog_;
    SentTable table_;
    std::vector<std::string_view> key_;
    std::vector<Cell> cells_;  ///< How each column's text is to be read.
    std::vector<bool> is_identity_;
    std::vector<RawField> before_;
    std::vector<RawField> after_;
    RawChange raw_;
};

/// Throws RHLIMIT for a row of more than `limits: {record_size}`.
void require_within_limit(std::size_t bytes, const Limits& limits, const TableName& table);

}  // namespace rh::postgres
