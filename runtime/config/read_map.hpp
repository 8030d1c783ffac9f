#pragma once

#include "config/config.hpp"
#include "config/reader.hpp"

namespace rh {

/// An item of `subscriptions:`.
MapConfig read_subscription(Reader& reader, const Node& node);

/// An entry of the top-level `maps:`, whose key is its name.
MapConfig read_nested_map(Reader& reader, const Node& node);

}  // namespace rh
