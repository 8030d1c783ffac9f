#pragma once

#include "compare/verify/sides.hpp"

namespace rh::comparison {

/// Pairs the rows of the two sides by key, and adds a finding wherever they do not agree. `why_extras_may_stay` is
/// empty where every row of the target should be one of the source's.
void pair_rows(DryRun& dry_run, const SourceTable& source, Sides& sides, const std::string& why_extras_may_stay,
               Findings& findings);

}  // namespace rh::comparison
