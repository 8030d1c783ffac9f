#pragma once

#include <string>

#include "config/config.hpp"

namespace rh::daemon {

/// Stands for all that a subscription is loaded from: its settings, its definitions and the bytes of its libraries, the
/// same of the maps that its exits could run, and the limits. A reload compares two of these.
std::string fingerprint_of(const Config& config, const PipelineConfig& pipeline);

}  // namespace rh::daemon
