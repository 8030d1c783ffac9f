#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "state/tables/table_marks.hpp"
#include "support/error.hpp"

namespace rh {

struct LostTable {
    enum class Fate {
        Missing,
        Replaced,  ///< Another table has its name, or a truncate or a crash has emptied it.
        Unsure,    ///< The catalog tells of a change that can have kept the rows, such as a restore or an ALTER.
    };

    std::string table;
    Fate fate = Fate::Missing;
    bool has_same_number = false;  ///< A catalog that numbers no tables cannot tell an altered one from a new one.
};

/// What happened, as the cause of a failure.
std::string describe(const LostTable& lost);

/// Notices that a table which a subscription has written is no longer that table. It does nothing on a target that
/// keeps no marks.
class TableWatch {
public:
    TableWatch(Target& target, std::string subscription, bool is_wanted = true);

    /// It only reads.
    std::vector<LostTable> look();
    std::optional<LostTable> look(const std::string& table);
    bool has_mark(const std::string& table);
    /// Whether `note` would change nothing.
    bool is_noted(const std::string& table);

    /// These three write in the open transaction. `note` replaces an earlier mark, and forgets a table that is missing.
    void note(const std::string& table);
    void forget(const std::string& table);
    /// From now on any other table of this name is Replaced, also where the catalog alone would leave it Unsure.
    void note_loss(const std::string& table);

    /// Says that a stream is running which can start again, and that its start decides on findings.
    void leave_findings_to_restart() { restarts_ = true; }
    /// Throws RHAGAIN for such a stream. Else it stops the work, unless the fate is Unsure.
    void react_to(const LostTable& lost) const;
    /// Outside a transaction: reacts to a look, unless the last was within `at_most_every` or 50 times what it cost.
    /// It always asks whether the target is in place.
    void keep_watch(std::chrono::milliseconds at_most_every);

private:
    std::vector<LostTable> compare(const std::map<std::string, TableMark>& noted);

    Target& target_;
    state::TableMarks marks_;
    bool is_on_;
    bool restarts_ = false;
    std::chrono::steady_clock::time_point last_look_;
    std::chrono::steady_clock::duration last_cost_{};
};

}  // namespace rh
