#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "apply/batch/write_queue.hpp"

namespace rh {

/// The rows of one table by key, as they would stand if the queue were flushed. It lets a batch ask the target without
/// a round trip for each change.
///
///  1. Before their changes come, keys are named with `expect`.
///  2. The first key that is not known is read together with those that are expected after it.
///  3. Each queued write to the table is applied to what is known. Where its effect cannot be told, the key or the
///  whole
///     cache is forgotten, and the next read waits for that write.
///  4. All is forgotten when the batch ends, and at any write that sets off a trigger or a cascade.
class KeyCache {
public:
    struct Found {
        std::uint64_t count = 0;
        Row row;  ///< The `columns` of one of them. It lasts until the next call.
    };

    /// `definition` is the one that the reader's table was opened with.
    KeyCache(WriteQueue& queue, TableUse& use, KeyedReader& reader, const Table& definition, const TableFacts& facts,
             const KeyedRead& read);
    ~KeyCache();
    KeyCache(const KeyCache&) = delete;
    KeyCache& operator=(const KeyCache&) = delete;

    /// Drops the keys that were expected until now.
    void begin_expecting();
    void expect(Row key);
    /// Only while the queue is taking.
    Found find(Row key);

    void note(const BufferedTable& table, const QueuedWrite& write);
    void forget();

private:
    struct Entry {
        const Value* key = nullptr;
        Value* row = nullptr;
        Entry* next = nullptr;       ///< With the same hash.
        std::uint64_t known_in = 0;  ///< The version of the cache.
        std::uint64_t count = 0;
    };
    struct CachedColumn {
        Column column;
        bool keeps_spelling = false;
        bool has_default = false;
    };
    /// Where a write of one `BufferedTable` has a column.
    struct Place {
        std::optional<std::size_t> index;
        bool reads_back = false;
    };
    struct Places {
        std::uint64_t table = 0;
        bool is_same_table = false;  ///< And not a partition of it, or its parent.
        std::vector<Place> key;
        std::vector<Place> row;
        std::vector<std::size_t> beside_key;  ///< The write's other columns.
    };

    void follow_era();
    void clear();
    Entry* entry_of(Row key, bool adds);
    [[nodiscard]] bool is_known(const Entry* entry) const { return entry != nullptr && entry->known_in == version_; }
    void pass(const Entry& entry);
    void fetch(Entry& missing);
    void read(const std::vector<Entry*>& entries);

    const Places& places_of(const BufferedTable& table);
    bool take_key(const Places& places, Row row, Row otherwise);
    /// False where it cannot tell which keys the write changes.
    bool apply(const Places& places, const QueuedWrite& write);
    /// These are false where the entry is no longer known.
    bool insert(Entry& entry, const Places& places, Row values);
    bool change(Entry& entry, const Places& places, const QueuedWrite& write);
    bool set_row(Entry& entry, const Places& places, Row values, bool is_new);
    [[nodiscard]] bool is_unchanged_by(const Places& places, Row values) const;
    void drop(Entry* entry);

    WriteQueue& queue_;
    TableUse& use_;
    KeyedReader& reader_;
    std::string name_;
    std::vector<CachedColumn> key_columns_;
    std::vector<CachedColumn> row_columns_;
    bool takes_last_;
    std::vector<Places> places_;

    Arena arena_;
    tsl::robin_map<std::uint64_t, Entry*> entries_;
    std::uint64_t era_ = 0;
    std::uint64_t version_ = 1;
    bool knows_any_ = false;
    std::uint64_t behind_flush_;  ///< The last with a write that this has not been able to follow.

    std::vector<Entry*> expected_;
    std::size_t next_expected_ = 0;
    std::size_t found_since_fetch_ = 0;
    std::size_t stride_ = 256;  ///< How many expected keys a fetch looks at.
    std::vector<Value> key_;
};

}  // namespace rh
