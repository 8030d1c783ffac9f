#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "compare/dry_run/pending_changes.hpp"
#include "compare/verify/findings.hpp"

namespace rh::comparison {

/// Finds the keys whose rows may rightly differ: those with a change that is held, or that lies past the bookmarks as
/// they were before either side was read. Any other key has had one state all along, in the source and in the target.
class InFlightKeys {
public:
    /// It must be made before the source's snapshot is taken.
    explicit InFlightKeys(DryRun& dry_run);

    [[nodiscard]] const Bookmarks& bookmarks() const { return bookmarks_; }
    /// Excuses the keys of the changes that it has not seen yet. Tables with no findings are passed over.
    void catch_up(std::deque<Findings>& tables);

private:
    struct Held {
        std::size_t into = 0;
        std::string target_table;
        std::uint64_t place = 0;
    };

    void excuse_held(std::deque<Findings>& tables);
    void excuse_pending(std::deque<Findings>& tables);
    void excuse(Findings& table, Change change, Excuse why);

    DryRun& dry_run_;
    std::optional<PendingChanges> pending_;
    std::string trouble_;  ///< Why the changes in flight cannot be known.
    Bookmarks bookmarks_;
    Spill payloads_;
    std::vector<Held> held_;
};

}  // namespace rh::comparison
