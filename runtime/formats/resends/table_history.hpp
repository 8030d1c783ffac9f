#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/resends/last_rows.hpp"
#include "formats/resends/log_position.hpp"
#include "formats/resends/trail.hpp"

/// A capture tool that restarts goes back to the last position that it saved, and sends all that follows once more, in
/// the same order. So a table's changes are judged against the *head*, the last one that was new:
///
///  1. A source time later than any before proves a change new, whatever its position: the log was started anew.
///  2. Else the position says whether it lies ahead of the head, behind it, or in its group. Where positions do not
///     follow commits (an LSN, or the file of another server) the last transactions or files settle that.
///  3. A *group* is the changes that no position orders, such as the rows of a COPY at one LSN. Their hashes are kept
///     in order, and a replay is followed through them, so that equal rows are counted.
///  4. What looks resent by all that still needs the evidence of trail.hpp.
///
///     position   10  20  20  20 | restart | 10  20  20  20  20  30
///     row         a   b   b   c |         |  a   b   b   c   c   d
///     verdict    new new new new|         | --  --  --  --  new new
namespace rh::resends {

/// What is looked at of a change.
struct Sighting {
    LogPosition position;
    std::int64_t time = 0;      ///< The source's.
    std::uint64_t content = 0;  ///< A hash of the operation and the images.
    bool is_insert = false;
    bool has_key = false;
    bool is_marked_first = false;  ///< As the first row of its table's snapshot.
    /// A hash of the content and of what no restart or failover changes of the position.
    std::uint64_t fingerprint = 0;
    bool is_trusted = false;           ///< The user has said that the input keeps the source's order.
    bool follows_other_table = false;  ///< In the stream, so it does not continue a group unless that merges topics.
};

Trace trace_of(const Sighting& seen);

/// What the evidence has made of a change that does not lie ahead.
enum class Finding : std::uint8_t {
    Repeated,
    Presumed,
    Merged,     ///< It is new, so the input merges streams.
    Reapplied,  ///< It is applied by key.
};

enum class Verdict : std::uint8_t {
    New,
    Resent,
    Unsure,   ///< It does not lie ahead, and nothing shows whether it has come before.
    Echo,     ///< It equals one of its group that a later change may have undone, so it can be new.
    Twin,     ///< An equal row of a table with no key, or the same one again.
    Refuted,  ///< It shows that the changes dropped before it were no resend.
};

/// A snapshot that no streamed change of its table has followed yet.
struct OpenSnapshot {
    std::uint64_t first_record = 0;
    std::uint64_t rows = 0;
    std::uint64_t place = 0;  ///< A hash; 0 once two rows have differed in it.
    std::uint64_t first_content = 0;
    LastRows last_rows;  ///< Only of a table with a key.
};

/// What one stream has sent of one table.
class TableHistory {
public:
    TableHistory() = default;
    explicit TableHistory(const Json& saved);
    void save(std::string& out) const;

    /// `gaps` counts the places where the stream may have lost records so far.
    Verdict take(const Sighting& seen, std::uint64_t gaps);
    /// The transaction with this commit LSN is sent again from its start.
    void rewind(std::uint64_t commit_lsn);
    void note(Finding finding, const Sighting& seen);
    /// What has come so far is applied by key if it comes again.
    void doubt_replays();
    void accept_replay() { trail_.accept(); }
    [[nodiscard]] const Trail& trail() const { return trail_; }
    /// An old change may have put a row back to an earlier state, so those that follow it must be applied too.
    [[nodiscard]] bool is_reapplying() const { return is_reapplying_; }

    [[nodiscard]] const std::optional<OpenSnapshot>& snapshot() const { return snapshot_; }
    /// Whether this row shows that the open snapshot has been started again.
    [[nodiscard]] bool restarts_snapshot(const Sighting& row) const;
    void take_snapshot_row(const Sighting& row, std::uint64_t record);
    void end_snapshot() { snapshot_.reset(); }

    [[nodiscard]] std::int64_t latest() const { return latest_; }
    /// Whether the capture tool made this record after all the new ones, as it would not in a merge of streams.
    [[nodiscard]] bool is_sent_after_head(const Sighting& seen) const {
        return !is_disordered_ && seen.position.sent_at > head_.sent_at;
    }

private:
    enum class Standing : std::uint8_t {
        Ahead,
        Unseen,  ///< Not ahead for sure, but it has not come before.
        InGroup,
        Behind,
        Moved,  ///< Of the head's transaction, in the log of another server.
        Unknown,
    };

    /// A transaction or a file that the head has left.
    struct Past {
        std::uint64_t id = 0;
        std::int64_t time = 0;  ///< Nothing up to it was later.
        LogPosition::Place place{};
    };

    Verdict judge(const Sighting& seen, Standing standing);
    [[nodiscard]] Standing standing_of(const Sighting& seen) const;
    [[nodiscard]] Standing standing_by_lsn(const Sighting& seen) const;
    [[nodiscard]] Standing standing_by_commit(const Sighting& seen) const;
    [[nodiscard]] std::optional<Standing> standing_by_gtid(const Sighting& seen) const;
    [[nodiscard]] Standing standing_by_log(const Sighting& seen) const;
    [[nodiscard]] bool may_lie_in_gap(const Sighting& seen) const;
    [[nodiscard]] bool follows_pause(const Sighting& seen) const;
    [[nodiscard]] bool is_in_group(const Sighting& seen) const;
    [[nodiscard]] const Past* find(std::uint64_t id) const;

    [[nodiscard]] bool may_restart_in_forgotten(const Sighting& seen) const;
    Verdict take_in_group(const Sighting& seen);
    [[nodiscard]] Verdict judge_equal(const Sighting& seen, std::size_t found) const;
    Verdict take_moved(const Sighting& seen);
    Verdict replay_through(std::uint64_t count);
    void adopt(const Sighting& seen);
    void leave_head(const LogPosition& next);

    template <class Self, class Visit>
    static void each_number(Self& self, Visit visit);

    LogPosition head_;  ///< With the highest `sent_at` of all new changes.
    std::int64_t head_time_ = 0;
    std::int64_t latest_ = 0;
    std::int64_t last_sent_at_ = 0;  ///< Of the last record, new or not.
    std::uint64_t highest_lsn_ = 0;
    std::uint64_t in_transaction_ = 0;  ///< How many changes the head's has had.

    std::vector<std::uint64_t> group_;  ///< The last of its hashes. The lowest bit is set for all but inserts.
    std::uint64_t forgotten_of_group_ = 0;
    bool has_several_events_ = false;        ///< The group is a compressed transaction.
    std::optional<std::uint64_t> replayed_;  ///< During a replay, how many of the group it has passed.

    std::vector<Past> recent_;
    std::optional<Past> forgotten_;  ///< The highest time and place of all that `recent_` has lost.

    std::uint64_t gaps_ = 0;
    std::optional<Past> after_gap_;  ///< The first new change after the last gap.
    bool is_disordered_ = false;     ///< A new change has come behind the head, so no position there proves a resend.
    std::optional<OpenSnapshot> snapshot_;

    bool is_lost_in_group_ = false;  ///< A replay may have begun in the part of the group that is forgotten.
    bool is_reapplying_ = false;
    Trail trail_;
};

}  // namespace rh::resends
