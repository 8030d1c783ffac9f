#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/identity/schema_change.hpp"
#include "ports/source.hpp"

namespace rh {

class RunningComparison;

/// What a subscription knows of its tables from one session to the next, beyond what is stored.
struct MigrationMemory {
    struct Finding {
        Divergence divergence;
        std::optional<Bookmark> stored;  ///< The table's bookmark. The finding ends with it, as at a refresh.
    };
    struct Notices {
        std::size_t rule = 0;
        std::string source;
        std::vector<SchemaChange> changes;
    };

    std::map<std::string, Finding> findings;  ///< By the part of the table's bookmark.
    std::vector<Notices> notices;             ///< That the exits have yet to be given.
    std::shared_ptr<RunningComparison> comparison;
    std::set<std::string> postponed;  ///< The parts of the tables that wait for it.
    /// Those for which the word on their masks has been used. It does not cover a table that replaces them later.
    std::set<std::string> masks_taken;
};

}  // namespace rh
