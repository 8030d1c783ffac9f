#pragma once

#include "target/open.hpp"

namespace rh {

std::unique_ptr<Target> open_sqlite(const TargetConfig& config, Access access);

}  // namespace rh
