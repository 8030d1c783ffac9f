#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "model/conversion/conversion.hpp"
#include "model/types/conform.hpp"
#include "sources/common/refresh_table.hpp"
#include "sources/query/open.hpp"

namespace rh {
namespace {

std::uint64_t digest_of(Row values) {
    std::uint64_t digest = 0;
    for (const Value& value : values) {
        std::uint64_t bits = 0;
        if (value.kind() == Value::Kind::Integer) bits = static_cast<std::uint64_t>(value.as_integer());
        if (value.kind() == Value::Kind::Real) bits = std::bit_cast<std::uint64_t>(value.as_real());
        digest = value.is_string() ? XXH3_64bits_withSeed(value.as_string().data(), value.as_string().size(), digest)
                                   : XXH3_64bits_withSeed(&bits, sizeof bits, digest + (value.is_null() ? 1 : 2));
    }
    return digest;
}

std::unique_ptr<Cursor> start_query(Target& database, const RefreshConfig& config) {
    try {
        std::unique_ptr<Cursor> cursor = database.query(config.query);
        if (!cursor->columns().empty()) return cursor;
    } catch (const Error& error) {
        if (error.failure().fault != Fault::Row) throw;
        fail_usage(config.place, "the query fails: " + error.failure().cause, "correct `query`");
    }
    fail_usage(config.place, "the query gives no columns", "write a SELECT");
}

class QueryRows final : public RefreshRows {
public:
    QueryRows(std::unique_ptr<Target> database, const RefreshConfig& config, Catalog& catalog, std::size_t rule)
        : database_(std::move(database)),
          cursor_(start_query(*database_, config)),
          rows_(catalog, rule, cursor_->columns(), catalog.pipeline().tables.at(rule).schema.value_or(Table{}),
                config.place, "query") {}

    [[nodiscard]] const SourceTable& table() const override { return rows_.table(); }
    [[nodiscard]] std::optional<double> progress() const override { return std::nullopt; }

    bool read(Batch& batch) override {
        while (!batch.is_full()) {
            const std::optional<Row> values = next();
            if (!values) return false;
            add(*values, batch);
        }
        return true;
    }

private:
    /// A query that breaks off has no row to blame, so `on_error` must not pass over it.
    std::optional<Row> next() {
        try {
            return cursor_->next();
        } catch (const Error& error) {
            if (error.failure().fault != Fault::Row) throw;
            Failure failure = error.failure();
            failure.fault = Fault::Fatal;
            failure.place = "query row " + std::to_string(count_ + 1);
            throw Error(std::move(failure));
        }
    }

    /// A declared type need not bind a database's values, so they are read by what they are wherever that tells.
    Value read_value(Value value, std::size_t field, const Column& column, Arena& arena) const {
        const Type& sent = cursor_->columns()[field].type;
        if (sent.meaning && sent != column.type) return convert(value, sent, column, arena);
        const bool is_text = value.kind() == Value::Kind::Text && !sent.is_number();
        if (is_text && column.type.is_number() && column.encoding != Encoding::Digits)
            require_plain_number(value.as_string(), column);
        return conform(value, column, arena);
    }

    void add(Row values, Batch& batch) {
        const MutableRow row = rows_.add_row(batch, "query row ", ++count_, digest_of(values));
        std::optional<Failure> failure;
        for (std::size_t i = 0; i < values.size(); ++i) {
            const std::size_t column = rows_.columns()[i];
            if (column == RefreshTable::no_column) continue;
            try {
                row[column] = read_value(copy_into(batch.arena, values[i]), i, table().columns[column], batch.arena);
            } catch (const Error& error) {
                if (!failure) failure = error.failure();
            }
        }
        if (!failure) return;
        std::vector<Value> kept(row.size());
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (rows_.columns()[i] != RefreshTable::no_column) kept[rows_.columns()[i]] = values[i];
        }
        rows_.reject_last(batch, std::move(*failure), kept);
    }

    std::unique_ptr<Target> database_;
    std::unique_ptr<Cursor> cursor_;
    RefreshTable rows_;
    std::uint64_t count_ = 0;
};

}  // namespace

std::unique_ptr<RefreshRows> open_query_rows(std::unique_ptr<Target> database, const RefreshConfig& config,
                                             Catalog& catalog, std::size_t rule) {
    return std::make_unique<QueryRows>(std::move(database), config, catalog, rule);
}

}  // namespace rh
