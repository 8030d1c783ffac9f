#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "state/spill.hpp"

namespace rh::comparison {

/// Mixes a value into a hash. Values that are equal give equal hashes.
std::uint64_t hash_value(Value value, std::uint64_t seed);

/// Any number of small entries, which two of these can pair by key in flat memory.
///
/// The key's hash puts an entry into one of a fixed number of parts, each a chain of blocks in a spill. A part also
/// keeps the sum of its digests, so two tallies that are nearly equal read back nearly nothing.
class PartitionedHashes {
public:
    struct Entry {
        std::uint64_t key = 0;
        std::uint64_t digest = 0;
        std::uint64_t place = 0;  ///< Of its record, in a spill that the user knows.
    };
    /// The entries of one key, in the order of their places.
    using Group = std::span<const Entry>;
    using TakePair = std::function<void(Group left, Group right)>;

    explicit PartitionedHashes(Spill& blocks) : blocks_(&blocks) {}

    void add(const Entry& entry);
    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// Frees the memory of the blocks that are not full.
    void rest();

    /// Shows each key that the two do not have with the same digests. The digests must cover the key.
    static void pair_unequal(const PartitionedHashes& left, const PartitionedHashes& right, const TakePair& take);
    /// Shows each key of `left`. `before_slice` comes before each share of them, and may add to `right`.
    static void pair_left(const PartitionedHashes& left, const PartitionedHashes& right, const TakePair& take,
                          const std::function<void()>& before_slice = {});

private:
    struct Part {
        std::vector<Entry> open;  ///< The first only links to the block before.
        std::uint64_t last_block = 0;
        std::uint64_t size = 0;
        std::uint64_t sum = 0;
    };

    [[nodiscard]] const Part& part(std::size_t index) const;
    void close_block(Part& part);
    [[nodiscard]] std::vector<Entry> load(std::size_t index, std::uint64_t slice, std::uint64_t slices) const;
    static void pair_part(const PartitionedHashes& left, const PartitionedHashes& right, std::size_t index,
                          const TakePair& take, const std::function<void()>& before_slice);

    Spill* blocks_;
    std::vector<Part> parts_;
    std::uint64_t size_ = 0;
};

}  // namespace rh::comparison
