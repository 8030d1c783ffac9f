#pragma once

#include <functional>
#include <memory>

#include "config/target_config.hpp"
#include "ports/target.hpp"

namespace rh {

/// Opens a connection to a target for a source's own use, apart from the pipeline's.
using OpenTarget = std::function<std::unique_ptr<Target>(const TargetConfig&)>;

}  // namespace rh
