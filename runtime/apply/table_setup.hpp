#pragma once

#include <optional>

#include "apply/card.hpp"

namespace rh {

/// Makes the target's table hold every column of `wanted`, by creating it or adding to it.
void create_or_extend(Card& card, const Table& wanted, const std::optional<TableFacts>& existing);

void widen(Card& card, const std::string& table, const Column& column);

}  // namespace rh
