#pragma once

#include <string>
#include <vector>

/// The tables of a history in the target, and `seen` and `tallies` for what exits write.
extern const char* const history_tables;

struct HistoryShape {
    /// About one in so many values or links is wrong, or asks an exit for something unusual.
    unsigned rarity = 1'000'000;
    /// About one in so many changes is to a row that is missing, or inserts one that is there.
    unsigned drift = rarity;
    bool has_snapshots = false;
    std::vector<std::string> tables = {"plain",          "plain",   "plain",    "plain",  "checked",
                                       "distinct_links", "parents", "children", "keyless"};
};

/// Debezium lines of inserts, updates, key changes and deletes on a few keys, so that most meet an earlier change.
std::string random_history(unsigned seed, int changes, const HistoryShape& shape);
