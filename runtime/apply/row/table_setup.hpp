#pragma once

#include <optional>

#include "apply/commit/target_transaction.hpp"

namespace rh {

/// Makes the target's table hold every column of `wanted`, by creating it or adding to it.
void create_or_extend(TargetTransaction& target, const Table& wanted, const std::optional<TableFacts>& existing);

void widen(TargetTransaction& target, const std::string& table, const Column& column);

}  // namespace rh
