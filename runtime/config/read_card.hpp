#pragma once

#include <optional>
#include <string>

#include "config/config.hpp"
#include "config/reader.hpp"

/// The cards of a map: its source and its targets.
namespace rh {

/// Nothing where its `type` is missing or wrong. `map_name` gives the default slot and group.
std::optional<SourceConfig> read_source(Reader& reader, const Node& node, const std::string& map_name);

TargetConfig read_target(Reader& reader, const Node& node);

}  // namespace rh
