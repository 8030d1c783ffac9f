#pragma once

#include "config/config.hpp"
#include "config/section.hpp"

namespace rh {

/// Checks that the keys of one entry of `tables:` agree with each other and with its definition.
void check_table(Section& section, const TableConfig& table);

}  // namespace rh
