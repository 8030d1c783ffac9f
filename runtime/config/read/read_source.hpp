#pragma once

#include <optional>
#include <string>

#include "config/read/reader.hpp"
#include "config/source_config.hpp"

/// The cards of a map: its source and its targets.
namespace rh {

/// Nothing where its `type` is missing or wrong. `pipeline_name` gives the default slot and group.
std::optional<SourceConfig> read_source(Reader& reader, const Node& node, const std::string& pipeline_name);

TargetConfig read_target(Reader& reader, const Node& node);

}  // namespace rh
