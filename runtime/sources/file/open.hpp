#pragma once

#include <memory>

#include "config/source_config.hpp"
#include "ports/source.hpp"
#include "schema/catalog.hpp"

namespace rh {

/// These check that the input is there, which is a usage error where it is not, and read no change yet.
/// With `follow` the source waits for more instead of ending.
std::unique_ptr<Source> open_file_source(const SourceConfig& config, const Limits& limits, Catalog& catalog,
                                         bool follow);
std::unique_ptr<Source> open_spool_source(const SourceConfig& config, const Limits& limits, Catalog& catalog,
                                          bool follow);

}  // namespace rh
