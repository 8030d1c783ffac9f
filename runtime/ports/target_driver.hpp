#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/target_config.hpp"
#include "ports/target.hpp"

namespace rh {

/// A kind of target. What an open one can do is in its `TargetTraits`.
struct TargetDriver {
    std::string name;           ///< The `type` in a configuration.
    std::string title;          ///< The name in a sentence.
    std::string family = name;  ///< The `target_type` that exits see. Databases of one family take much the same SQL.
    std::vector<std::string> url_schemes;
    bool is_local_file = false;  ///< It has a `path` in place of a `url`, and one writer at a time.
    bool has_schemas = false;    ///< As in its `Namespaces`.
    std::unique_ptr<Target> (*open)(const TargetConfig&, Access) = nullptr;
};

inline std::unique_ptr<Target> open_target(const TargetConfig& config, Access access) {
    return config.driver->open(config, access);
}

}  // namespace rh
