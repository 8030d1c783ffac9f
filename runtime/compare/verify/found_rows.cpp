#include "compare/verify/found_rows.hpp"

#include <algorithm>

#include "model/types/conform.hpp"
#include "ports/as_stored.hpp"

namespace rh::comparison {
namespace {

/// A column that has given this many values in a row in canonical form is taken at its word. A value that is in another
/// form after all only makes its row's digest differ, and is then looked at closely.
constexpr int values_to_be_trusted = 256;

bool has_primary_key(const RowComparator& comparator) {
    const std::vector<std::string>& key = comparator.table().key;
    const std::vector<std::string>& primary = comparator.existing()->table.key;
    return !key.empty() && std::is_permutation(key.begin(), key.end(), primary.begin(), primary.end());
}

}  // namespace

FoundRows::FoundRows(Target& target, const RowComparator& comparator, std::vector<Value> own)
    : comparator_(comparator), row_(own.size()) {
    if (!comparator.existing()) return;
    Table stored{.name = comparator.table().name};
    for (std::size_t index = 0; index < own.size(); ++index) {
        if (!comparator.is_in_target(index)) continue;
        columns_.push_back(index);
        stored.columns.push_back(comparator.table().columns[index]);
        own_.push_back(own[index]);
    }
    table_ = target.open_table(stored);
    keeps_only_keys_ = has_primary_key(comparator);
}

void FoundRows::scan(const std::atomic<bool>& is_given_up) {
    if (!table_) return;
    std::vector<int> canonical_so_far(columns_.size());
    std::vector<Value> key;
    table_->scan(own_, as_stored, [&](Row stored) {
        if (is_given_up.load(std::memory_order_relaxed)) fail(Fault::Fatal, {}, "given up");
        arena_.clear();
        key.clear();
        bool can_look_up = keeps_only_keys_;
        for (std::size_t at = 0; at < columns_.size(); ++at) {
            const std::size_t index = columns_[at];
            Value& value = row_[index] = stored[at];
            if (comparator_.is_in_key(index)) {
                value = comparator_.conformed(value, index, arena_);
                can_look_up = can_look_up && value.has_value() && value == stored[at];
                key.push_back(value);
            } else if (canonical_so_far[at] < values_to_be_trusted && value.has_value() &&
                       comparator_.is_usual(index)) {
                value = comparator_.conformed(value, index, arena_);
                canonical_so_far[at] = value == stored[at] && canonical_so_far[at] >= 0 ? canonical_so_far[at] + 1 : -1;
            }
        }
        const RowComparator::RowHash print = comparator_.print_of_found(row_);
        hashes_.add({print.key, print.digest, can_look_up ? rows_.add(key, 1) : rows_.add(row_, 0)});
    });
}

Row FoundRows::read(std::uint64_t place) {
    const Row kept = storage_.read(rows_, place);
    arena_.clear();
    if (storage_.number() == 0) {
        std::copy(kept.begin(), kept.end(), row_.begin());
    } else {
        auto part = kept.begin();
        for (const std::size_t index : columns_) row_[index] = comparator_.is_in_key(index) ? *part++ : Value();
        look_up();
    }
    for (const std::size_t index : columns_) row_[index] = comparator_.conformed(row_[index], index, arena_);
    return row_;
}

void FoundRows::look_up() {
    std::vector<Value> match;
    for (const std::size_t index : columns_) match.push_back(row_[index]);
    try {
        table_->scan(match, as_stored, [&](Row stored) {
            for (std::size_t at = 0; at < columns_.size(); ++at) row_[columns_[at]] = copy_into(arena_, stored[at]);
        });
    } catch (const Error& error) {
        // A key that does not fit its column is no row's of the source either.
        if (error.failure().fault != Fault::Row) throw;
    }
}

}  // namespace rh::comparison
