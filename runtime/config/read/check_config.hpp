#pragma once

#include "config/config.hpp"
#include "support/error.hpp"

namespace rh {

/// Checks what no one section can show: that tables, sources, targets and pipelines agree with each other.
void check_config(const Config& config, Problems& problems);

}  // namespace rh
