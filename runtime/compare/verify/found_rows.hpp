#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "compare/partitioned_hashes.hpp"
#include "compare/verify/row_comparator.hpp"

namespace rh::comparison {

/// The target's side of a comparison.
///
/// Where the key is the primary key, only the key is kept, and the few rows that are wanted are read again. One
/// that has changed in between is in flight, and so is excused whatever it is found to be.
class FoundRows {
public:
    /// `own` matches the rows that belong to the source at hand. `target` and `comparator` must outlive this.
    FoundRows(Target& target, const RowComparator& comparator, std::vector<Value> own);

    /// Reads them all, unless another thread gives up. The comparator must have made its survey.
    void scan(const std::atomic<bool>& is_given_up);
    [[nodiscard]] const PartitionedHashes& hashes() const { return hashes_; }
    /// The row of a rule, as a final image. It lasts until the next call.
    Row read(std::uint64_t place);

private:
    void look_up();

    const RowComparator& comparator_;
    std::unique_ptr<TargetTable> table_;  ///< Null where the target has no such table.
    std::vector<std::size_t> columns_;    ///< Where in a final image each of its columns goes.
    std::vector<Value> own_;
    bool keeps_only_keys_ = false;
    Spill rows_;
    PartitionedHashes hashes_{rows_};

    SpiltRow storage_;
    std::vector<Value> row_;
    Arena arena_;
};

}  // namespace rh::comparison
