#pragma once

#include <memory>

#include "config/table_rule.hpp"
#include "ports/source.hpp"
#include "ports/target.hpp"
#include "schema/catalog.hpp"

namespace rh {

std::unique_ptr<RefreshRows> open_query_rows(std::unique_ptr<Target> database, const RefreshConfig& config,
                                             Catalog& catalog, std::size_t rule);

}  // namespace rh
