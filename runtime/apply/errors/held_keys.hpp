#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/change.hpp"
#include "state/errors.hpp"
#include "state/payload_cipher.hpp"

namespace rh {

/// Works out what a table's changes would claim if they were held.
class HeldKeyMaker {
public:
    /// `key` indexes the source's columns, and is empty for a table with no usable key.
    HeldKeyMaker(const Table& source, const std::string& target_name, std::vector<std::size_t> key);

    state::HeldKey held_key(const Change& change, state::PayloadCipher& cipher) const;
    /// What the table is claimed as where its schema is not known, as in a refresh of a rule with a bare name.
    [[nodiscard]] state::HeldKey bare_table() const { return {.table = bare_table_}; }

private:
    std::vector<std::size_t> key_;
    std::uint64_t table_;
    std::uint64_t bare_table_;  ///< 0 where it is the same.
    std::uint64_t shape_ = 0;
    /// Made for the first claim, since a seal's seed is slow to derive.
    mutable std::uint64_t seed_ = 0;
    mutable std::uint64_t keyed_shape_ = 0;
};

/// The keys that have a change in the error table. Hashes that collide only make a change wait that need not.
class HeldKeys {
public:
    HeldKeys() = default;
    explicit HeldKeys(std::span<const state::HeldKey> keys);

    [[nodiscard]] bool empty() const { return tables_.empty(); }
    [[nodiscard]] bool blocks(const state::HeldKey& held_key) const;
    /// Whether all of the claim's table is held, and not only some keys.
    [[nodiscard]] bool holds_table(const state::HeldKey& held_key) const;
    void add(const state::HeldKey& held_key);

private:
    static constexpr std::size_t fewest_slots = 16;

    [[nodiscard]] std::size_t slot_of(std::uint64_t key) const;
    [[nodiscard]] bool has_key(std::uint64_t key) const;
    void add_key(std::uint64_t key);

    /// For each table, the one shape that its claims have; 0 where they hold all of it.
    std::map<std::uint64_t, std::uint64_t> tables_;
    /// A few bits of one word for each key. It fits in the cache, and spares most changes the look below.
    std::vector<std::uint64_t> sieve_;
    /// Open addressing, because every change looks here once any is held: one probe and no pointer to follow.
    std::vector<std::uint64_t> slots_ = std::vector<std::uint64_t>(fewest_slots);
    std::size_t keys_ = 0;
};

}  // namespace rh
