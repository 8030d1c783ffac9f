#pragma once

#include <string>

#include "apply/row/table_plan.hpp"

namespace rh {

struct ModeChoice {
    ApplyMode mode = ApplyMode::Row;
    std::string reason;
    /// Its writes can wait in a queue. In `row` mode they then go one by one and in order, down a pipeline.
    bool queues = false;
};

/// The mode in which a table starts. `row` is the meaning of a run, and the others are chosen only where nobody could
/// tell the difference.
ModeChoice choose_mode(const PipelineConfig& pipeline, const TableRule& rule, const TablePlan& layout,
                       const ExitChain& exits, const TargetTraits& traits);

/// What the catalog says of the table, or would once it has been created.
TableFacts facts_of(const TablePlan& layout);

}  // namespace rh
