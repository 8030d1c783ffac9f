#pragma once

#include <memory>
#include <string>

#include "config/config.hpp"
#include "ports/target.hpp"

namespace rh {

enum class Access {
    ReadWrite,
    /// Changes and creates nothing. A SQLite file that does not exist yet reads as an empty database.
    ReadOnly,
};

std::unique_ptr<Target> open_target(const TargetConfig& config, Access access);

/// The target that a URL names: `sqlite:PATH`, `postgres://…`, `postgresql://…`, `mariadb://…` or `mysql://…`.
TargetConfig target_from_url(const std::string& url, const std::string& place);

}  // namespace rh
