#pragma once

#include <memory>

#include "catalog/catalog.hpp"
#include "config/config.hpp"
#include "ports/source.hpp"
#include "ports/target.hpp"

namespace rh {

/// These check that the input is there, which is a usage error where it is not, and read no change yet.
/// With `follow` the source waits for more instead of ending.
std::unique_ptr<Source> open_file_source(const SourceConfig& config, const Limits& limits, Catalog& catalog,
                                         bool follow);
std::unique_ptr<Source> open_spool_source(const SourceConfig& config, const Limits& limits, Catalog& catalog,
                                          bool follow);

std::unique_ptr<RefreshRows> open_csv_rows(const RefreshConfig& config, const Limits& limits, Catalog& catalog,
                                           std::size_t entry);
std::unique_ptr<RefreshRows> open_query_rows(std::unique_ptr<Target> database, const RefreshConfig& config,
                                             Catalog& catalog, std::size_t entry);

}  // namespace rh
