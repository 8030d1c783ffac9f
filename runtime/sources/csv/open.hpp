#pragma once

#include <memory>

#include "config/table_rule.hpp"
#include "ports/source.hpp"
#include "schema/catalog.hpp"

namespace rh {

std::unique_ptr<RefreshRows> open_csv_rows(const RefreshConfig& config, const Limits& limits, Catalog& catalog,
                                           std::size_t rule);

}  // namespace rh
