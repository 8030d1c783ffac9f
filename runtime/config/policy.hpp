#pragma once

#include "config/pipeline_config.hpp"

namespace rh {

/// Whether a failure can send a change to the error table.
bool can_hold(const TableRule& table);
bool can_hold(const PipelineConfig& pipeline);

/// Whether the table keeps values from the target that the error table would store all the same.
bool hides_values(const TableRule& table);

}  // namespace rh
