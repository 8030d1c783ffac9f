#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "config/table_rule.hpp"
#include "ports/target.hpp"

namespace rh {

/// The hash of a key, given that of its earlier parts.
std::uint64_t hash_with(std::uint64_t hash, Value value);

struct BufferedWrite {
    QueuedWrite write;
    Value* values = nullptr;    ///< The write's own, for a later update to be coalesced into.
    std::uint64_t columns = 0;  ///< A hash of which of them are absent.
    bool can_join_set = false;
    std::uint32_t generation = 0;
};

/// The pending writes to one table. Where nothing ties it to another table, writes to different keys can go in any
/// order. They are then dealt into generations, each of which has a key at most once, and goes to the target as a few
/// sets. In `net` mode an update is also coalesced into the write before it:
///
///     changes:  insert 1, update 2, update 1, delete 2, insert 3
///     batch:    {insert 1, 3} {update 2}  then  {update 1} {delete 2}
///     net:      {insert 1 as updated, 3} {update 2}  then  {delete 2}
class TableWriteBuffer {
public:
    /// With no key in `definition`, the writes keep their order.
    TableWriteBuffer(const Table& definition, const TableFacts& facts, ApplyMode mode);

    [[nodiscard]] bool has_triggers() const { return has_triggers_; }
    /// Whether its writes may pass those to other tables. Only then are they added here.
    [[nodiscard]] bool is_independent() const { return is_independent_; }
    [[nodiscard]] BufferedWrite describe(const QueuedWrite& write, MutableRow values) const;

    /// False where it was coalesced.
    bool add(BufferedWrite buffered);
    /// Appends the writes in the order in which they are to be made, and starts afresh.
    void move_to(std::vector<BufferedWrite>& pending);

private:
    void append_by_generation(std::vector<BufferedWrite>& pending) const;
    [[nodiscard]] bool can_pass_other_keys(const QueuedWrite& write) const;
    [[nodiscard]] bool keeps_key(const QueuedWrite& write) const;
    [[nodiscard]] std::uint64_t hash(Row row, Row otherwise) const;
    void index_inserts();
    std::uint32_t follow(std::uint64_t key);
    bool coalesce(BufferedWrite& earlier, const BufferedWrite& update) const;

    bool has_triggers_;
    bool inserts_as_set_;
    bool is_independent_;
    std::vector<std::size_t> key_;
    /// Where the primary key is another than `key_`, those of its columns that are beside that.
    std::optional<std::vector<std::size_t>> primary_key_;
    bool coalesces_;

    std::vector<BufferedWrite> writes_;
    std::size_t last_count_ = 0;  ///< The next flush is likely to have as many.
    bool keeps_order_ = false;
    /// While there are only inserts, no key is looked up: two with one key fail in a set as they do alone.
    bool is_indexed_ = false;
    tsl::robin_map<std::uint64_t, std::uint32_t> last_write_;  ///< By the hash of its key.
};

}  // namespace rh
