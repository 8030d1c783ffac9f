#pragma once

#include "ports/exit.hpp"

namespace rh::state {

/// `rowhook_conflicts`: each conflict that a rule has settled.
class ConflictTable {
public:
    static Table definition();

    /// It has the final image, so a mask covers it. `current` is empty where the target had no row.
    static Row row_for(const PipelineConfig& pipeline, const Call& call, ConflictKind kind, bool source_won,
                       Row current);
};

}  // namespace rh::state
