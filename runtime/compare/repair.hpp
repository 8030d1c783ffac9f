#pragma once

#include "compare/excuser.hpp"

namespace rh::comparison {

/// Writes the rows that differ, as the before exits left them, and counts them in the reports. `differences` has what
/// `Findings::judge` gave for each of `tables`.
void repair(const Config& config, const MapConfig& map, const RunOptions& options, Excuser& excuser,
            std::deque<Findings>& tables, std::vector<Tally> differences);

}  // namespace rh::comparison
