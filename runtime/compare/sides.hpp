#pragma once

#include "compare/findings.hpp"

namespace rh::comparison {

/// The rows of one side of a comparison, on disk, with their prints.
struct Side {
    /// Set in a row's number where its exits did not get the answers of a run.
    static constexpr std::uint64_t doubtful = std::uint64_t{1} << 63;

    Spill rows;
    Tally prints{rows};
};

struct Sides {
    Side expected;
    Side found;
    /// A source row whose key could not be told may be any of the target's.
    bool has_unknown_keys = false;
};

/// Reads a table's refresh source through the rehearsal, and meanwhile its rows from `target` on another thread. Rows
/// that cannot be compared go to `findings`. `own` matches the target's rows that belong to this source.
void read_sides(Rehearsal& rehearsal, RefreshRows& source, Target& target, Row own, Findings& findings, Sides& sides,
                const VerifyRequest& request);

}  // namespace rh::comparison
