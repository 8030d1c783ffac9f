#pragma once

#include <memory>
#include <string>

#include "ports/exit.hpp"

namespace rh::state {

/// `rowhook_conflicts`: each conflict that a rule has settled.
class ConflictTable {
public:
    static Table definition();

    ConflictTable(Target& target, const PipelineConfig& pipeline);

    /// It stores the final image, so a mask covers it. `current` is empty where the target had no row.
    void add(const Call& call, ConflictKind kind, bool source_won, Row current);

private:
    std::unique_ptr<TargetTable> table_;
    const PipelineConfig& pipeline_;
};

}  // namespace rh::state
