#include "apply/batch/table_write_buffer.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>
#include <utility>

namespace rh {
namespace {

using Verb = QueuedWrite::Verb;

std::uint64_t mix(std::uint64_t bits) {
    bits *= 0x9E3779B97F4A7C15;
    return bits ^ bits >> 32;
}

Row key_row(const QueuedWrite& write) {
    return write.verb == Verb::Insert ? write.values : write.match;
}

}  // namespace

bool TableWriteBuffer::add(Queued queued) {
    const QueuedWrite& write = queued.write;
    keeps_order_ = keeps_order_ || key_.empty() || !has_whole_key(key_row(write));
    if (!keeps_order_ && (is_indexed_ || write.verb != Verb::Insert)) {
        if (!is_indexed_) index_inserts();
        const std::uint64_t old_key = hash(key_row(write), {});
        queued.can_join_set = keeps_key(write);
        if (merges_ && write.verb == Verb::Update && queued.can_join_set) {
            const std::uint32_t earlier = slot_of(old_key).write;
            if (earlier != 0 && merge(writes_[earlier - 1], queued)) return false;
        }
        queued.wave = follow(old_key);
        if (!queued.can_join_set) {
            const std::uint64_t new_key = hash(write.values, write.match);
            if (new_key != old_key) queued.wave = std::max(queued.wave, follow(new_key));
        }
    }
    if (writes_.empty()) writes_.reserve(last_count_);
    writes_.push_back(queued);
    return true;
}

void TableWriteBuffer::move_to(std::vector<Queued>& round) {
    last_count_ = writes_.size();
    if (keeps_order_) {
        // Neighbours can have one key, which only inserts may share in a set.
        for (Queued& queued : writes_) queued.can_join_set = queued.write.verb == Verb::Insert;
    }
    if (!keeps_order_ && is_indexed_) {
        append_in_waves(round);
    } else if (round.empty()) {
        round.swap(writes_);
    } else {
        round.insert(round.end(), writes_.begin(), writes_.end());
    }
    writes_.clear();
    keeps_order_ = is_indexed_ = false;
}

/// Inserts keep their order. Other writes of a set go by rising key, which visits the target's pages in turn.
void TableWriteBuffer::append_in_waves(std::vector<Queued>& round) const {
    struct Place {
        std::int64_t key = 0;
        std::uint32_t write = 0;
    };
    using Set = std::tuple<std::uint32_t, Verb, bool, std::uint64_t>;
    std::map<Set, std::vector<Place>> sets;
    for (std::uint32_t index = 0; index < writes_.size(); ++index) {
        const Queued& queued = writes_[index];
        const bool inserts = queued.write.verb == Verb::Insert;
        const Value key = inserts || !queued.can_join_set ? Value() : queued.write.match[key_.front()];
        sets[{queued.wave, queued.write.verb, queued.can_join_set, inserts ? 0 : queued.shape}].push_back(
            {key.kind() == Value::Kind::Integer ? key.as_integer() : 0, index});
    }
    round.reserve(round.size() + writes_.size());
    const auto by_key = [](const Place& a, const Place& b) { return a.key < b.key; };
    for (auto& [set, places] : sets) {
        if (!std::is_sorted(places.begin(), places.end(), by_key))
            std::stable_sort(places.begin(), places.end(), by_key);
        for (const Place& place : places) round.push_back(writes_[place.write]);
    }
}

bool TableWriteBuffer::has_whole_key(Row row) const {
    return std::all_of(key_.begin(), key_.end(), [&](std::size_t index) { return row[index].has_value(); });
}

bool TableWriteBuffer::keeps_key(const QueuedWrite& write) const {
    return write.verb != Verb::Update || std::all_of(key_.begin(), key_.end(), [&](std::size_t index) {
               return write.values[index].is_absent() || write.values[index] == write.match[index];
           });
}

std::uint64_t TableWriteBuffer::hash(Row row, Row otherwise) const {
    std::uint64_t hashed = 1;
    for (const std::size_t index : key_) {
        const Value value = row[index].is_absent() ? otherwise[index] : row[index];
        hashed = value.is_string() ? XXH3_64bits_withSeed(value.as_string().data(), value.as_string().size(), hashed)
                                   : mix(mix(hashed) + static_cast<std::uint64_t>(value.as_integer()));
    }
    return hashed;
}

TableWriteBuffer::Slot& TableWriteBuffer::slot_of(std::uint64_t hash) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash & mask;
    while (slots_[at].write != 0 && slots_[at].hash != hash) at = (at + 1) & mask;
    return slots_[at];
}

void TableWriteBuffer::index_inserts() {
    constexpr std::size_t least_slots = 256;
    is_indexed_ = true;
    slots_.assign(
        std::max(least_slots, std::bit_ceil(std::max(writes_.size(), std::exchange(keys_, writes_.size())) * 2 + 2)),
        {});
    for (std::uint32_t index = 0; index < writes_.size(); ++index) {
        const std::uint64_t key = hash(writes_[index].write.values, {});
        slot_of(key) = {key, index + 1};
    }
}

/// Notes that the next write is the last to a key, and returns the first wave in which it can go.
std::uint32_t TableWriteBuffer::follow(std::uint64_t hash) {
    const std::uint32_t earlier =
        std::exchange(slot_of(hash), {hash, static_cast<std::uint32_t>(writes_.size()) + 1}).write;
    if (earlier != 0) return writes_[earlier - 1].wave + 1;
    if (++keys_ * 2 >= slots_.size()) {
        for (const Slot& kept : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
            if (kept.write != 0) slot_of(kept.hash) = kept;
        }
    }
    return 0;
}

/// The earlier write stays what it was, so the target still says whether the key was there. A value is dropped only if
/// the target is sure to have taken it, or a failure would be hidden.
bool TableWriteBuffer::merge(Queued& earlier, const Queued& update) const {
    const QueuedWrite& first = earlier.write;
    const Row next = update.write.values;
    if (first.verb == Verb::Remove || !earlier.can_join_set) return false;
    for (const std::size_t index : key_) {
        if (key_row(first)[index] != update.write.match[index]) return false;
    }
    for (std::size_t index = 0; index < next.size(); ++index) {
        const Value dropped = first.values[index];
        if (next[index].is_absent() || dropped == next[index]) continue;
        if (dropped.is_absent() ? first.verb == Verb::Insert : !first.table->surely_takes(index, dropped)) return false;
    }
    auto* const values = const_cast<Value*>(first.values.data());
    for (std::size_t index = 0; index < next.size(); ++index) {
        if (!next[index].is_absent()) values[index] = next[index];
    }
    if (earlier.shape != update.shape) earlier.shape = shape_of(first.values);
    return true;
}

std::uint64_t shape_of(Row values) {
    std::uint64_t shape = 0;
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (values[index].is_absent()) shape = mix(shape + index + 1);
    }
    return shape;
}

}  // namespace rh
