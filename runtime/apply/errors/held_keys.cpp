#include "apply/errors/held_keys.hpp"

#include <xxhash.h>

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

/// 0 stands for no table, and for no key.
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

bool HeldKeys::blocks(const state::HeldKey& held_key) const {
    const auto table = tables_.find(held_key.table);
    if (table == tables_.end()) return false;
    // Keys of another shape, held before `key` or `error_key` was changed, cannot be compared.
    if (held_key.shape == 0 || table->second != held_key.shape) return true;
    return keys_.contains(held_key.old_key) ||
           (held_key.new_key != held_key.old_key && keys_.contains(held_key.new_key));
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
    keys_.insert({held_key.old_key, held_key.new_key});
}

}  // namespace rh
