#pragma once

#include "config/read/section.hpp"
#include "config/table_rule.hpp"

namespace rh {

/// Checks that the keys of one item of `tables:` agree with each other and with its definition.
void check_table(Section& section, const TableRule& table);

}  // namespace rh
