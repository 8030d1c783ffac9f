#pragma once

#include "compare/verify/findings.hpp"
#include "compare/verify/found_rows.hpp"

namespace rh::comparison {

/// The rows that a refresh would write, on disk, with their hashes.
struct ExpectedRows {
    /// Set in a row's number where its exits did not get the answers of a run.
    static constexpr std::uint64_t doubtful = std::uint64_t{1} << 63;

    Spill rows;
    PartitionedHashes hashes{rows};
};

struct Sides {
    ExpectedRows expected;
    FoundRows found;
    /// A source row whose key could not be told may be any of the target's.
    bool has_unknown_keys = false;
};

/// Reads a table's refresh source through the dry run, and meanwhile the target's rows on another thread. Rows that
/// cannot be compared go to `findings`.
void read_sides(DryRun& dry_run, RefreshRows& source, Findings& findings, Sides& sides, const VerifyRequest& request);

}  // namespace rh::comparison
