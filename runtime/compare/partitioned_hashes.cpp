#include "compare/partitioned_hashes.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <tuple>

namespace rh::comparison {
namespace {

constexpr int part_bits = 8;
constexpr std::size_t part_count = std::size_t{1} << part_bits;
constexpr std::size_t block_entries = 256;
/// A part that is larger is read in several passes.
constexpr std::uint64_t slice_entries = 1 << 19;

/// Cuts the entries with this key off the front.
PartitionedHashes::Group take_group(PartitionedHashes::Group& entries, std::uint64_t key) {
    std::size_t size = 0;
    while (size < entries.size() && entries[size].key == key) ++size;
    const PartitionedHashes::Group group = entries.first(size);
    entries = entries.subspan(size);
    return group;
}

}  // namespace

std::uint64_t hash_value(Value value, std::uint64_t seed) {
    seed += static_cast<std::uint64_t>(value.kind());
    if (value.is_string()) return XXH3_64bits_withSeed(value.as_string().data(), value.as_string().size(), seed);
    if (value.kind() != Value::Kind::Real) {
        const std::int64_t number = value.as_integer();
        return XXH3_64bits_withSeed(&number, sizeof number, seed);
    }
    // Every NaN is the same value, and so are 0 and -0, which not every target keeps apart.
    const double number = std::isnan(value.as_real()) ? NAN : value.as_real() + 0.0;
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

void PartitionedHashes::add(const Entry& entry) {
    if (parts_.empty()) parts_.resize(part_count);
    Part& part = parts_[entry.key >> (64 - part_bits)];
    if (part.open.empty()) part.open.push_back({.place = part.last_block});
    part.open.push_back(entry);
    part.sum += entry.digest;
    ++part.size;
    ++size_;
    if (part.open.size() == block_entries) close_block(part);
}

void PartitionedHashes::close_block(Part& part) {
    part.last_block = blocks_->add({reinterpret_cast<const char*>(part.open.data()), part.open.size() * sizeof(Entry)});
    part.open.clear();
}

void PartitionedHashes::rest() {
    for (Part& part : parts_) {
        if (!part.open.empty()) close_block(part);
        part.open.shrink_to_fit();
    }
}

const PartitionedHashes::Part& PartitionedHashes::part(std::size_t index) const {
    static const Part none;
    return parts_.empty() ? none : parts_[index];
}

std::vector<PartitionedHashes::Entry> PartitionedHashes::load(std::size_t index, std::uint64_t slice,
                                                              std::uint64_t slices) const {
    std::vector<Entry> entries;
    std::vector<Entry> block = part(index).open;
    std::string record;
    for (std::uint64_t next = part(index).last_block;; next = block.front().place) {
        for (std::size_t at = 1; at < block.size(); ++at) {
            if (block[at].key % slices == slice) entries.push_back(block[at]);
        }
        if (next == 0) break;
        blocks_->read(next, record);
        block.resize(record.size() / sizeof(Entry));
        std::memcpy(block.data(), record.data(), record.size());
    }
    std::sort(entries.begin(), entries.end(),
              [](const Entry& a, const Entry& b) { return std::tie(a.key, a.place) < std::tie(b.key, b.place); });
    return entries;
}

void PartitionedHashes::pair_part(const PartitionedHashes& left, const PartitionedHashes& right, std::size_t index,
                                  const TakePair& take, const std::function<void()>& before_slice) {
    const std::uint64_t slices = (left.part(index).size + right.part(index).size) / slice_entries + 1;
    for (std::uint64_t slice = 0; slice < slices; ++slice) {
        if (before_slice) before_slice();
        const std::vector<Entry> all_left = left.load(index, slice, slices);
        const std::vector<Entry> all_right = right.load(index, slice, slices);
        for (Group lefts = all_left, rights = all_right; !lefts.empty() || !rights.empty();) {
            const bool left_is_next = rights.empty() || (!lefts.empty() && lefts.front().key < rights.front().key);
            const std::uint64_t key = (left_is_next ? lefts : rights).front().key;
            take(take_group(lefts, key), take_group(rights, key));
        }
    }
}

void PartitionedHashes::pair_unequal(const PartitionedHashes& left, const PartitionedHashes& right,
                                     const TakePair& take) {
    const TakePair take_if_unequal = [&](Group lefts, Group rights) {
        if (lefts.size() != 1 || rights.size() != 1 || lefts[0].digest != rights[0].digest) take(lefts, rights);
    };
    for (std::size_t index = 0; index < part_count; ++index) {
        const Part& a = left.part(index);
        const Part& b = right.part(index);
        if (a.size != b.size || a.sum != b.sum) pair_part(left, right, index, take_if_unequal, {});
    }
}

void PartitionedHashes::pair_left(const PartitionedHashes& left, const PartitionedHashes& right, const TakePair& take,
                                  const std::function<void()>& before_slice) {
    const TakePair take_if_left = [&](Group lefts, Group rights) {
        if (!lefts.empty()) take(lefts, rights);
    };
    for (std::size_t index = 0; index < part_count; ++index) {
        if (left.part(index).size > 0) pair_part(left, right, index, take_if_left, before_slice);
    }
}

}  // namespace rh::comparison
