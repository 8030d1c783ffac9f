#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ports/target.hpp"
#include "schema/target_names.hpp"

namespace rh {

/// The final images that are known, by rule and target table.
using FinalTables = std::map<std::pair<std::size_t, std::string>, Table>;

/// Adds an error for each foreign key, of the source or of a target, whose two ends are masked so that its rows would
/// join the wrong ones or none.
void check_linked_keys(const PipelineConfig& pipeline, const std::vector<Target*>& targets, const TargetTables& tables,
                       const FinalTables& finals, Problems& problems);

}  // namespace rh
