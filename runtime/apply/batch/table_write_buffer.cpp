#include "apply/batch/table_write_buffer.hpp"

#include <xxhash.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "support/text.hpp"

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

std::uint64_t absent_columns_of(Row values) {
    std::uint64_t columns = 0;
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (values[index].is_absent()) columns = mix(columns + index + 1);
    }
    return columns;
}

/// The key, where two of its values are equal in the target only if they are equal here, and where the order of inserts
/// does not show in a column that the target numbers.
std::vector<std::size_t> comparable_key(const Table& table) {
    for (const Column& column : table.columns) {
        if (column.generated == Generated::Identity && std::count(table.key.begin(), table.key.end(), column.name) == 0)
            return {};
    }
    std::vector<std::size_t> key;
    for (const std::string& name : table.key) {
        const std::size_t index = table.find(name).value();
        if (has_other_spellings(table.columns[index].type)) return {};
        key.push_back(index);
    }
    return key;
}

std::optional<std::vector<std::size_t>> other_primary_key(const Table& definition,
                                                          const std::vector<std::string>& primary) {
    if (primary.empty() || std::ranges::is_permutation(primary, definition.key, equal_ignoring_case))
        return std::nullopt;
    std::vector<std::size_t> columns;
    for (std::size_t index = 0; index < definition.columns.size(); ++index) {
        const auto is_it = [&](const std::string& name) {
            return equal_ignoring_case(name, definition.columns[index].name);
        };
        if (std::ranges::any_of(primary, is_it) && std::ranges::none_of(definition.key, is_it))
            columns.push_back(index);
    }
    return columns;
}

}  // namespace

std::uint64_t hash_with(std::uint64_t hash, Value value) {
    return value.is_string() ? XXH3_64bits_withSeed(value.as_string().data(), value.as_string().size(), hash)
                             : mix(mix(hash) + static_cast<std::uint64_t>(value.as_integer()));
}

TableWriteBuffer::TableWriteBuffer(const Table& definition, const TableFacts& facts, ApplyMode mode)
    : has_triggers_(facts.has_triggers),
      // In one statement, a row could point to one that comes after it.
      inserts_as_set_(mode != ApplyMode::Row && !facts.has_triggers &&
                      std::count(facts.references.begin(), facts.references.end(), facts.table.name) == 0),
      is_independent_(inserts_as_set_ && !facts.is_referenced && facts.references.empty()),
      key_(facts.has_other_uniqueness || facts.draws_numbers ? std::vector<std::size_t>() : comparable_key(definition)),
      primary_key_(other_primary_key(definition, facts.table.key)),
      coalesces_(mode == ApplyMode::Net) {}

BufferedWrite TableWriteBuffer::describe(const QueuedWrite& write, MutableRow values) const {
    return {write, values.data(), absent_columns_of(values), write.verb == Verb::Insert && inserts_as_set_};
}

bool TableWriteBuffer::add(BufferedWrite buffered) {
    const QueuedWrite& write = buffered.write;
    keeps_order_ = keeps_order_ || key_.empty() || !can_pass_other_keys(write);
    if (!keeps_order_ && (is_indexed_ || write.verb != Verb::Insert)) {
        if (!is_indexed_) index_inserts();
        const std::uint64_t old_key = hash(key_row(write), {});
        const bool moves = !keeps_key(write);
        buffered.can_join_set =
            !moves && std::ranges::none_of(key_, [&](std::size_t at) { return key_row(write)[at].is_null(); });
        if (coalesces_ && write.verb == Verb::Update && !moves) {
            const auto earlier = last_write_.find(old_key);
            if (earlier != last_write_.end() && coalesce(writes_[earlier->second], buffered)) return false;
        }
        buffered.generation = follow(old_key);
        if (moves) {
            const std::uint64_t new_key = hash(write.values, write.match);
            if (new_key != old_key) buffered.generation = std::max(buffered.generation, follow(new_key));
        }
    }
    if (writes_.empty()) writes_.reserve(last_count_);
    writes_.push_back(buffered);
    return true;
}

void TableWriteBuffer::move_to(std::vector<BufferedWrite>& pending) {
    last_count_ = writes_.size();
    if (keeps_order_) {
        // Neighbours can have one key, which only inserts may share in a set.
        for (BufferedWrite& buffered : writes_) buffered.can_join_set = buffered.write.verb == Verb::Insert;
    }
    if (!keeps_order_ && is_indexed_ && writes_.size() > 1) {
        append_by_generation(pending);
    } else if (pending.empty()) {
        pending.swap(writes_);
    } else {
        pending.insert(pending.end(), writes_.begin(), writes_.end());
    }
    writes_.clear();
    keeps_order_ = is_indexed_ = false;
}

/// The writes of a set go by rising key, which visits the target's pages in turn.
void TableWriteBuffer::append_by_generation(std::vector<BufferedWrite>& pending) const {
    struct Place {
        std::int64_t key = 0;
        std::uint32_t write = 0;
    };
    using Set = std::tuple<std::uint32_t, Verb, bool, std::uint64_t>;
    std::map<Set, std::vector<Place>> sets;
    for (std::uint32_t index = 0; index < writes_.size(); ++index) {
        const BufferedWrite& buffered = writes_[index];
        const bool inserts = buffered.write.verb == Verb::Insert;
        const Value key = buffered.can_join_set ? key_row(buffered.write)[key_.front()] : Value();
        sets[{buffered.generation, buffered.write.verb, buffered.can_join_set, inserts ? 0 : buffered.columns}]
            .push_back({key.kind() == Value::Kind::Integer ? key.as_integer() : 0, index});
    }
    pending.reserve(pending.size() + writes_.size());
    const auto by_key = [](const Place& a, const Place& b) { return a.key < b.key; };
    for (auto& [set, places] : sets) {
        if (!std::is_sorted(places.begin(), places.end(), by_key))
            std::stable_sort(places.begin(), places.end(), by_key);
        for (const Place& place : places) pending.push_back(writes_[place.write]);
    }
}

bool TableWriteBuffer::can_pass_other_keys(const QueuedWrite& write) const {
    if (std::ranges::any_of(key_, [&](std::size_t index) { return key_row(write)[index].is_absent(); })) return false;
    if (!primary_key_ || write.verb == Verb::Remove) return true;
    return write.verb == Verb::Update &&
           std::ranges::all_of(*primary_key_, [&](std::size_t index) { return write.values[index].is_absent(); });
}

bool TableWriteBuffer::keeps_key(const QueuedWrite& write) const {
    return write.verb != Verb::Update || std::all_of(key_.begin(), key_.end(), [&](std::size_t index) {
               return write.values[index].is_absent() || write.values[index] == write.match[index];
           });
}

std::uint64_t TableWriteBuffer::hash(Row row, Row otherwise) const {
    std::uint64_t hashed = 1;
    for (const std::size_t index : key_)
        hashed = hash_with(hashed, row[index].is_absent() ? otherwise[index] : row[index]);
    return hashed;
}

void TableWriteBuffer::index_inserts() {
    is_indexed_ = true;
    last_write_ = decltype(last_write_)(2 * std::max(last_write_.size(), writes_.size()));
    for (std::uint32_t index = 0; index < writes_.size(); ++index)
        last_write_[hash(writes_[index].write.values, {})] = index;
}

/// Notes that the next write is the last to a key, and returns the first generation in which it can go.
std::uint32_t TableWriteBuffer::follow(std::uint64_t key) {
    const auto next = static_cast<std::uint32_t>(writes_.size());
    auto [last, is_first] = last_write_.try_emplace(key, next);
    return is_first ? 0 : writes_[std::exchange(last.value(), next)].generation + 1;
}

/// The earlier write stays what it was, so the target still says whether the key was there. A value is dropped only if
/// the target is sure to have taken it, or a failure would be hidden.
bool TableWriteBuffer::coalesce(BufferedWrite& earlier, const BufferedWrite& update) const {
    const QueuedWrite& first = earlier.write;
    const Row next = update.write.values;
    if (first.verb == Verb::Remove || !keeps_key(first) || first.rows != 1 || update.write.rows != 1) return false;
    for (const std::size_t index : key_) {
        if (key_row(first)[index] != update.write.match[index]) return false;
    }
    for (std::size_t index = 0; index < next.size(); ++index) {
        const Value dropped = first.values[index];
        if (next[index].is_absent() || dropped == next[index]) continue;
        if (dropped.is_absent() ? first.verb == Verb::Insert : !first.table->surely_takes(index, dropped)) return false;
    }
    for (std::size_t index = 0; index < next.size(); ++index) {
        if (!next[index].is_absent()) earlier.values[index] = next[index];
    }
    if (earlier.columns != update.columns) earlier.columns = absent_columns_of(first.values);
    return true;
}

}  // namespace rh
