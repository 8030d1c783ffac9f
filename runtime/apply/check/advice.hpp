#pragma once

#include "apply/row/table_plan.hpp"

namespace rh {

/// Adds warnings on what would make a table slow, or make some of its changes fail or count twice.
void advise(const PipelineConfig& pipeline, const SourceTable& source, const TablePlan& plan, Target& target,
            Problems& problems);

}  // namespace rh
