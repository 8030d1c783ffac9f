#pragma once

#include <optional>
#include <string>

#include "config/read/section.hpp"

/// A pipeline's source and its targets, and the keys that several drivers have.
namespace rh {

/// Nothing where its `type` is missing or wrong.
std::optional<SourceConfig> read_source(Reader& reader, const Node& node, const std::string& pipeline_name);
TargetConfig read_target(Reader& reader, const Node& node);

/// Nothing where no driver has the URL's scheme.
std::optional<TargetConfig> target_at(const DriverList& drivers, const std::string& url, const std::string& place);

/// Reads the required key `path`. `special` is a name that is no file, and stays as it is.
std::string read_path(Section& section, std::string_view example, std::string_view special);
/// For a driver that `decodes_records`.
void read_format(Section& section, SourceConfig& source);

}  // namespace rh
