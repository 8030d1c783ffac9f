#pragma once

#include <cstdint>
#include <vector>

#include "ports/target.hpp"

namespace rh {

struct Queued {
    QueuedWrite write;
    std::uint64_t shape = 0;  ///< A hash of which columns it has.
    bool can_join_set = false;
    std::uint32_t wave = 0;
};

/// The waiting writes to a table that nothing ties to another. Writes to different keys can go in any order, so they
/// are dealt into waves: each has a key at most once, and goes to the target as a few sets.
class TableWriteBuffer {
public:
    /// With no key the writes keep their order. With `merges`, an update is folded into the write before it.
    TableWriteBuffer(std::vector<std::size_t> key, bool merges) : key_(std::move(key)), merges_(merges) {}

    [[nodiscard]] bool empty() const { return writes_.empty(); }
    /// False where it was merged. Its values must be the lane's to change.
    bool add(Queued queued);
    /// Appends the writes in the order in which they are to be made, and starts afresh.
    void move_to(std::vector<Queued>& round);

private:
    struct Slot {
        std::uint64_t hash = 0;
        std::uint32_t write = 0;  ///< The last one to this key, from 1.
    };

    void append_in_waves(std::vector<Queued>& round) const;
    [[nodiscard]] bool has_whole_key(Row row) const;
    [[nodiscard]] bool keeps_key(const QueuedWrite& write) const;
    [[nodiscard]] std::uint64_t hash(Row row, Row otherwise) const;
    Slot& slot_of(std::uint64_t hash);
    void index_inserts();
    std::uint32_t follow(std::uint64_t hash);
    bool merge(Queued& earlier, const Queued& update) const;

    std::vector<std::size_t> key_;
    bool merges_;
    std::vector<Queued> writes_;
    std::size_t last_count_ = 0;  ///< The next round is likely to have as many.
    bool keeps_order_ = false;
    /// While there are only inserts, no key is looked up: two with one key fail in a set as they do alone.
    bool is_indexed_ = false;
    std::vector<Slot> slots_;
    std::size_t keys_ = 0;
};

std::uint64_t shape_of(Row values);

}  // namespace rh
