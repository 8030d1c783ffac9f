#pragma once

#include <optional>
#include <vector>

#include "config/pipeline_config.hpp"
#include "ports/target.hpp"
#include "state/columns.hpp"
#include "state/placements.hpp"

namespace rh {

/// Keeps a subscription from starting a second copy of a table whose name in one target has changed while its rule has
/// not: after an upgrade from a release that dropped every schema, or because the target has gained a schema.
/// It also stops where a name that is matched without regard to case could lead to the wrong table.
class PlacementGuard {
public:
    PlacementGuard(const PipelineConfig& pipeline, Target& target) : pipeline_(pipeline), target_(target) {}

    /// Throws where the table has been written under another name. It changes nothing.
    void check(const SourceTable& source);
    /// Checks, and notes where the table goes in the target's open transaction.
    void admit(const SourceTable& source);

private:
    void check_routes(const SourceTable& source) const;
    void check_spelling(const SourceTable& source);
    state::Placements& placements();
    bool was_written_bare(const SourceTable& source);

    const PipelineConfig& pipeline_;
    Target& target_;
    std::optional<state::Placements> placements_;
    std::optional<std::vector<state::TableRecord>> records_;
};

}  // namespace rh
