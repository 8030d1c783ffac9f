#pragma once

#include <string>

#include "config/config.hpp"
#include "ports/target.hpp"

namespace rh {

/// Refuses to stream from the beginning into a `summarize` table that has sums, unless a refresh has made them.
void require_no_earlier_sums(const Config& config, const PipelineConfig& pipeline, const TableRule& rule,
                             const std::string& table, Target& target);

}  // namespace rh
