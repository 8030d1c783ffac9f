#pragma once

#include <memory>
#include <string>

#include "ports/exit.hpp"

namespace rh::store {

/// `rowhook_conflicts`: each conflict that a rule has settled.
class ConflictTable {
public:
    static Table definition();

    ConflictTable(Target& target, const MapConfig& map);

    /// It stores the final image, so a mask covers it. `current` is empty where the target had no row.
    void add(const Call& call, ConflictKind kind, bool source_won, Row current);

private:
    std::unique_ptr<TargetTable> table_;
    const MapConfig& map_;
};

}  // namespace rh::store
