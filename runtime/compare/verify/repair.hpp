#pragma once

#include "compare/verify/in_flight_keys.hpp"

namespace rh::comparison {

/// Writes the rows that differ, as the before exits left them, and counts them in the reports. `differences` has what
/// `Findings::judge` gave for each of `tables`.
void repair(const Config& config, const PipelineConfig& pipeline, const RunOptions& options, InFlightKeys& in_flight,
            std::deque<Findings>& tables, std::vector<PartitionedHashes> differences);

}  // namespace rh::comparison
