#pragma once

#include <memory>
#include <string>

#include "config/target_config.hpp"
#include "ports/target.hpp"

namespace rh {

std::unique_ptr<Target> open_target(const TargetConfig& config, Access access);

/// The target that a URL names: `sqlite:PATH`, `postgres://…`, `postgresql://…`, `mariadb://…` or `mysql://…`.
TargetConfig target_from_url(const std::string& url, const std::string& place);

}  // namespace rh
