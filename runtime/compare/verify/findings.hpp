#pragma once

#include <vector>

#include "compare/partitioned_hashes.hpp"
#include "compare/verify/row_comparator.hpp"

namespace rh::comparison {

/// A row on which the source and the target do not agree, or which cannot be compared.
struct Finding {
    /// The last three outweigh the others that a key has, and each those before it.
    enum class Kind : std::uint8_t { Missing, Differing, Extra, Kept, Unjudged, Unexplained };

    Kind kind = Kind::Missing;
    Row row;                   ///< As the source has it where it is missing, and else as the target has it.
    Row mend;                  ///< What to set in that row. An extra row with none is removed.
    std::uint64_t wanted = 1;  ///< How many rows the target should have with its key.
    std::uint64_t number = 0;
};

/// The bits of `Findings::excuse` for the values that a row lacks.
std::uint64_t absent_columns(Row row);

/// Why a mismatch on a key is not reported. A later one outweighs an earlier.
enum class Excuse : std::uint8_t { None, CannotTell, InFlight, Held };

/// One table's findings and excuses, by the hash of the key.
class Findings {
public:
    Findings(DryRun& dry_run, const SourceTable& its_source, const std::vector<std::string>& ignored,
             VerifiedTable& its_report, Spill& spill)
        : report(its_report),
          comparator(dry_run, its_source, ignored, its_report),
          source(its_source),
          slot(its_source.slot),
          spill_(spill),
          found_(spill),
          excuses_(spill) {}

    void add(std::uint64_t key, const Finding& finding);
    [[nodiscard]] bool empty() const { return found_.size() == 0; }
    /// Shows the first of each key.
    void each_finding(const std::function<void(const PartitionedHashes::Entry&)>& take) const {
        PartitionedHashes::pair_left(
            found_, excuses_, [&](PartitionedHashes::Group own, PartitionedHashes::Group) { take(own.front()); });
    }
    void rest() { found_.rest(); }

    /// `untouched` has a bit for each of the first 64 columns that the change leaves as it is, and so cannot excuse.
    void excuse(std::uint64_t key, Excuse why, std::uint64_t untouched) {
        excuses_.add({key, static_cast<std::uint64_t>(why), untouched});
    }
    void excuse_all(Excuse why) { for_all_ = std::max(for_all_, why); }

    /// Counts each finding in the report, as a difference or as what excuses it, and returns the differences.
    PartitionedHashes judge(std::size_t most_examples);
    /// Shows those of `differences` that have no excuse by then. See `PartitionedHashes::pair_left` for `before_slice`.
    void each_unexcused(const PartitionedHashes& differences,
                        const std::function<void(const PartitionedHashes::Entry&)>& take,
                        const std::function<void()>& before_slice) const;
    /// It lasts as long as `storage` is left alone.
    Finding read(const PartitionedHashes::Entry& entry, SpiltRow& storage) const;
    [[nodiscard]] PartitionedHashes new_hashes() const { return PartitionedHashes(spill_); }

    static Finding::Kind kind_of(const PartitionedHashes::Entry& entry) {
        return static_cast<Finding::Kind>(entry.digest);
    }

    VerifiedTable& report;
    RowComparator comparator;
    const SourceTable& source;
    const std::size_t slot;

private:
    [[nodiscard]] Excuse best_of(PartitionedHashes::Group excuses) const;
    [[nodiscard]] bool outlasts(PartitionedHashes::Group findings, PartitionedHashes::Group excuses,
                                SpiltRow& storage) const;
    void count(Finding finding, std::size_t most_examples);

    Spill& spill_;
    PartitionedHashes found_;
    PartitionedHashes excuses_;
    Excuse for_all_ = Excuse::None;
};

}  // namespace rh::comparison
