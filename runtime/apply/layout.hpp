#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "apply/runtime.hpp"
#include "mapping/images.hpp"

namespace rh {

/// The exits of one table, in the order in which they are called.
using ExitChain = std::vector<std::unique_ptr<Exit>>;

/// How one version of a source table goes into its target. Working it out changes nothing, so `check` does it too.
struct Layout {
    /// With an empty `exits` it creates them, and they can add columns. `previous` is that of the version before.
    Layout(Runtime& runtime, const MapConfig& map, const SourceTable& source, Target& target, ExitChain& exits,
           const Layout* previous);
    Layout(const Layout&) = delete;
    Layout& operator=(const Layout&) = delete;

    std::optional<TableFacts> existing;
    Shape shape;
    std::optional<ImageMapper> images;
};

}  // namespace rh
