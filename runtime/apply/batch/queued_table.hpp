#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "apply/batch/key_cache.hpp"
#include "mapping/mapping.hpp"

namespace rh {

/// A table of the target that is used directly, or through the queue and a cache while the queue is taking.
class QueuedTable final : public RowReader {
public:
    /// With no `mode` it is never used while the queue is taking.
    QueuedTable(Target& target, WriteQueue& queue, const Table& definition, TableFacts facts,
                std::optional<ApplyMode> mode);

    [[nodiscard]] const Table& definition() const { return definition_; }
    [[nodiscard]] const std::vector<std::size_t>& key() const { return key_; }
    [[nodiscard]] bool has_triggers() const { return facts_.has_triggers; }
    [[nodiscard]] bool is_independent() const { return buffered_->buffer.is_independent(); }
    [[nodiscard]] TableUse& use() const { return buffered_->use; }

    void insert(Row row);
    /// These return the rows that they touched. A queued write is taken to touch `foretold`, which the flush checks.
    std::uint64_t update(Row match, Row values, Reach reach, std::uint64_t foretold);
    std::uint64_t remove(Row match, Reach reach, std::uint64_t foretold);
    void clear() { table_->clear(); }

    /// Has `find` give at least these columns, and lock its row.
    void cache_columns(std::span<const std::size_t> columns);
    void begin_expecting();
    /// Says that the key of `row` is likely to be asked for.
    void expect(Row row);
    bool find(Row match, MutableRow out, Arena& arena) override;
    std::uint64_t count(Row match) override;

private:
    std::uint64_t queue(QueuedWrite write);
    KeyCache* cache();
    bool take_key(Row row);
    /// Nothing where the table must be asked, for which it has then made way.
    std::optional<KeyCache::Found> find_cached(Row match);

    WriteQueue& queue_;
    Table definition_;
    TableFacts facts_;
    std::unique_ptr<TargetTable> table_;
    std::optional<BufferedTable> buffered_;
    std::vector<std::size_t> key_;
    std::vector<Value> key_values_;

    std::vector<std::size_t> cached_columns_;
    std::optional<std::unique_ptr<KeyedReader>> reader_;  ///< Nothing until the table has been asked for one.
    std::optional<KeyCache> cache_;
};

}  // namespace rh
