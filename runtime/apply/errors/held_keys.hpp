#pragma once

#include <tsl/robin_set.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/change.hpp"
#include "state/errors.hpp"
#include "state/payload_cipher.hpp"

namespace rh {

/// Works out what a table's changes would hold back if they were held.
class HeldKeyMaker {
public:
    /// `key` indexes the source's columns, and is empty for a table with no usable key.
    HeldKeyMaker(const Table& source, const std::string& target_name, std::vector<std::size_t> key);

    state::HeldKey held_key(const Change& change, state::PayloadCipher& cipher) const;
    /// What the table is held as where its schema is not known, as in a refresh of a rule with a bare name.
    [[nodiscard]] state::HeldKey bare_table() const { return {.table = bare_table_}; }

private:
    std::vector<std::size_t> key_;
    std::uint64_t table_;
    std::uint64_t bare_table_;  ///< 0 where it is the same.
    std::uint64_t shape_ = 0;
    /// Made for the first key, since a cipher's seed is slow to derive.
    mutable std::uint64_t seed_ = 0;
    mutable std::uint64_t keyed_shape_ = 0;
};

/// The keys that have a change in the error table. Hashes that collide only make a change wait that need not.
class HeldKeys {
public:
    [[nodiscard]] bool empty() const { return tables_.empty(); }
    [[nodiscard]] bool blocks(const state::HeldKey& held_key) const;
    /// Whether all of the key's table is held, and not only some keys.
    [[nodiscard]] bool holds_table(const state::HeldKey& held_key) const;
    void add(const state::HeldKey& held_key);

private:
    /// For each table, the one shape that its keys have; 0 where they hold all of it.
    std::map<std::uint64_t, std::uint64_t> tables_;
    tsl::robin_set<std::uint64_t> keys_;
};

}  // namespace rh
