#pragma once

#include "config/target_config.hpp"
#include "ports/target.hpp"

namespace rh {

std::unique_ptr<Target> open_sqlite(const TargetConfig& config, Access access);
std::unique_ptr<Target> open_postgres(const TargetConfig& config, Access access);
std::unique_ptr<Target> open_mariadb(const TargetConfig& config, Access access);

}  // namespace rh
