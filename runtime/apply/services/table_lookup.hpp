#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apply/batch/key_cache.hpp"
#include "apply/commit/target_transaction.hpp"

namespace rh {

/// Serves one `Lookup` of an exit: from a cache in a batch, and else by a query for each key.
class TableLookup {
public:
    /// `lookup` must outlive it.
    TableLookup(TargetTransaction& target, const Lookup& lookup);

    /// Converts an exit's key for the next three. False where no row can have it.
    bool take_key(Row key);
    void expect();
    [[nodiscard]] bool is_cached() const { return cache_ && is_canonical_ && target_.queue().is_taking(); }
    /// Unless it `is_cached`, the caller has made way for the `footprint`. The row lasts until the next call.
    std::optional<Row> find();

    [[nodiscard]] const Footprint& footprint() const { return footprint_; }
    void begin_expecting() {
        if (cache_) cache_->begin_expecting();
    }

private:
    bool open_table(Target& database);
    void write_statement(Target& database);
    KeyCache::Found ask();

    TargetTransaction& target_;
    const Lookup& lookup_;
    Footprint footprint_{.writes_any = false};

    Table definition_;
    KeyedRead read_{.is_for_exit = true};
    std::unique_ptr<TargetTable> table_;
    std::unique_ptr<KeyedReader> reader_;
    std::optional<KeyCache> cache_;
    std::string statement_;  ///< In the place of `reader_`, for what the catalog does not list as a table.

    std::vector<Value> key_;
    bool is_canonical_ = true;
    Arena arena_;
};

}  // namespace rh
