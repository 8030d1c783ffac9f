#pragma once

#include <memory>
#include <vector>

#include "apply/card.hpp"
#include "apply/runtime.hpp"
#include "catalog/catalog.hpp"

namespace rh {

/// The targets of a map, in the order listed.
using Deck = std::vector<std::unique_ptr<Card>>;

Deck open_deck(Runtime& runtime, const MapConfig& map, Marks& marks, Summary& summary);

/// The tables of one of a map's targets that may have to give their types to the stream.
std::map<std::string, Table> tables_that_give_types(const MapConfig& map, std::size_t target_index, Target& target);

/// Waits for the stream lock of every target, so that no second runtime applies the same changes.
void lock_stream(Runtime& runtime, const MapConfig& map, const std::vector<Target*>& targets);

}  // namespace rh
