#pragma once

#include <string>
#include <vector>

#include "config/pipeline_config.hpp"

/// A configuration after it has been checked: defaults filled in, paths absolute, `${NAME}` replaced, and what a
/// subscription sets for its tables handed down to them. Each `place` is a `file:line` for messages.
namespace rh {

struct Config {
    std::string path;    ///< As the user typed it, for the commands that messages suggest.
    std::string folder;  ///< Absolute; relative paths of `call.put` start here.
    Limits limits;
    std::vector<PipelineConfig> subscriptions;
    std::vector<PipelineConfig> maps;
};

}  // namespace rh
