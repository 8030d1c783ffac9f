#include "apply/errors/held_keys.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "model/types/conform.hpp"

namespace rh {
namespace {

std::uint64_t hash(std::string_view text, std::uint64_t seed) {
    return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

/// These hashes are stored. They are of canonical text, so a key keeps its hash when its type is widened.
std::uint64_t hash(Value value, std::uint64_t seed) {
    if (value.is_null()) return hash("", ~seed);
    if (value.kind() != Value::Kind::Integer)
        return value.is_string() ? hash(value.as_string(), seed) : hash(text_of(value), seed);
    char digits[20];
    return hash(std::string_view(digits, std::to_chars(std::begin(digits), std::end(digits), value.as_integer()).ptr),
                seed);
}

constexpr int most_sieve_index_bits = 14;
constexpr std::size_t slots_a_sieve_word = 16;
constexpr std::size_t words_in_cache_line = 8;
constexpr std::size_t looks_between_fetches = 256;

std::size_t word_of(std::uint64_t key, const std::vector<std::uint64_t>& sieve) {
    return key >> (64 - most_sieve_index_bits) & (sieve.size() - 1);
}

/// A sieve is no larger than its keys need, since it is fetched whole.
std::vector<std::uint64_t> sieve_for(std::size_t slots) {
    return std::vector<std::uint64_t>(std::min(slots / slots_a_sieve_word, std::size_t{1} << most_sieve_index_bits));
}

/// With 100,000 keys in the sieve, three bits let one other key in fifty through.
std::uint64_t bits_of(std::uint64_t key) {
    constexpr std::uint64_t one = 1;
    return one << (key >> 32 & 63) | one << (key >> 38 & 63) | one << (key >> 44 & 63);
}

/// It reads, since the processor drops most of so long a run of prefetch hints.
void fetch(const std::vector<std::uint64_t>& words) {
    const volatile std::uint64_t* const first = words.data();
    for (std::size_t word = 0; word < words.size(); word += words_in_cache_line) static_cast<void>(first[word]);
}

/// 0 savepoints a free slot and a claim with no key.
std::uint64_t never_zero(std::uint64_t hashed) {
    return hashed == 0 ? 1 : hashed;
}

}  // namespace

HeldKeyMaker::HeldKeyMaker(const Table& source, const std::string& target_name, std::vector<std::size_t> key)
    : key_(std::move(key)),
      table_(never_zero(hash(target_name, hash(source.qualified_name(), 0)))),
      bare_table_(source.schema.empty() ? 0 : never_zero(hash(target_name, hash(source.name, 0)))) {
    for (const std::size_t index : key_) shape_ = hash(source.columns[index].name, shape_);
}

state::HeldKey HeldKeyMaker::held_key(const Change& change, state::PayloadCipher& cipher) const {
    const state::HeldKey whole_table{.table = table_};
    if (key_.empty() || !is_about_a_row(change.operation)) return whole_table;
    if (keyed_shape_ == 0) {
        seed_ = cipher.hash_seed();
        keyed_shape_ = never_zero(XXH3_64bits_withSeed(nullptr, 0, shape_ ^ seed_));
    }
    std::uint64_t old_key = table_ ^ seed_;
    std::uint64_t new_key = old_key;
    for (const std::size_t index : key_) {
        const Value before = change.before.empty() ? Value() : change.before[index];
        const Value after = change.after.empty() ? Value() : change.after[index];
        // In a rejected change, a column can be absent because it could not be read.
        const bool is_unreadable =
            change.rejection != nullptr && (change.operation == Operation::Delete ? before : after).is_absent();
        if (is_unreadable || (before.is_absent() && after.is_absent())) return whole_table;
        const bool is_same = old_key == new_key && (before.is_absent() || after.is_absent() || before == after);
        old_key = hash(before.is_absent() ? after : before, old_key);
        new_key = is_same ? old_key : hash(after.is_absent() ? before : after, new_key);
    }
    return {table_, keyed_shape_, never_zero(old_key), never_zero(new_key)};
}

HeldKeys::HeldKeys(std::span<const state::HeldKey> keys)
    : slots_(std::max(fewest_slots, std::bit_ceil(2 * keys.size() + 1))) {
    for (const state::HeldKey& held_key : keys) add(held_key);
}

bool HeldKeys::blocks(const state::HeldKey& held_key) const {
    const auto table = tables_.find(held_key.table);
    if (table == tables_.end()) return false;
    // Keys of another shape, held before `key` or `error_key` was changed, cannot be compared.
    if (held_key.shape == 0 || table->second != held_key.shape) return true;
    return has_key(held_key.old_key) || (held_key.new_key != held_key.old_key && has_key(held_key.new_key));
}

bool HeldKeys::has_key(std::uint64_t key) const {
    // The target's writes push the sieve out of the cache, and fetching it whole is far quicker than word by word.
    thread_local std::size_t looks = 0;
    if (++looks % looks_between_fetches == 0) fetch(sieve_);
    return (~sieve_[word_of(key, sieve_)] & bits_of(key)) == 0 && slots_[slot_of(key)] != 0;
}

bool HeldKeys::holds_table(const state::HeldKey& held_key) const {
    const auto table = tables_.find(held_key.table);
    return table != tables_.end() && table->second == 0;
}

void HeldKeys::add(const state::HeldKey& held_key) {
    if (held_key.table == 0) return;
    std::uint64_t& shape = tables_.try_emplace(held_key.table, held_key.shape).first->second;
    if (shape != held_key.shape) shape = 0;
    if (shape == 0) return;
    add_key(held_key.old_key);
    if (held_key.new_key != held_key.old_key) add_key(held_key.new_key);
}

std::size_t HeldKeys::slot_of(std::uint64_t key) const {
    std::size_t slot = key & (slots_.size() - 1);
    while (slots_[slot] != 0 && slots_[slot] != key) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
}

void HeldKeys::add_key(std::uint64_t key) {
    if (sieve_.empty()) sieve_ = sieve_for(slots_.size());
    sieve_[word_of(key, sieve_)] |= bits_of(key);
    if (std::exchange(slots_[slot_of(key)], key) == key || ++keys_ * 2 < slots_.size()) return;
    sieve_ = sieve_for(slots_.size() * 4);
    for (const std::uint64_t kept : std::exchange(slots_, std::vector<std::uint64_t>(slots_.size() * 4))) {
        if (kept == 0) continue;
        slots_[slot_of(kept)] = kept;
        sieve_[word_of(kept, sieve_)] |= bits_of(kept);
    }
}

}  // namespace rh
