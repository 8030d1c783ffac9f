#pragma once

#include "config/pipeline_config.hpp"
#include "config/read/reader.hpp"

namespace rh {

/// An item of `subscriptions:`.
PipelineConfig read_subscription(Reader& reader, const Node& node);

/// An entry of the top-level `maps:`, whose key is its name.
PipelineConfig read_nested_map(Reader& reader, const Node& node);

}  // namespace rh
