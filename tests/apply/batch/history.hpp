#pragma once

#include <string>

/// The tables that a history changes, as SQL that all three databases take.
extern const char* const history_tables;

/// Seeded Debezium lines for those tables. Most changes are right; one in `rarity` is one that the target or an exit
/// refuses, or that makes an exit do something unusual.
std::string random_history(unsigned seed, int changes, unsigned rarity);
