#pragma once

#include <string>

#include "harness/files.hpp"

namespace harness {

/// Changes a configuration that has no `limits` to no effect, so that the next reload restarts every subscription.
inline void touch_configuration(const Scratch& folder, std::string_view name = "rowhook.yaml") {
    static int run_depth = 16;
    const std::string text = folder.read(name);
    folder.write(name, text.substr(0, text.find("\nlimits: {run_depth:")) +
                           "\nlimits: {run_depth: " + std::to_string(17 + ++run_depth % 900) + "}\n");
}

}  // namespace harness
