#include "formats/resends/table_history.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <type_traits>
#include <utility>

namespace rh::resends {
namespace {

using Kind = LogPosition::Kind;
using Place = LogPosition::Place;

/// More than the rows of a page or of an event of a binary log.
constexpr std::size_t kept_of_group = 1'024;
/// A capture tool takes longer than this to start again.
constexpr std::int64_t shortest_restart_ms = 1'000;

constexpr std::size_t fewest_recent = 4;
constexpr std::size_t most_recent = 64;
/// A transaction takes its time a moment before it commits, in microseconds.
constexpr std::int64_t longest_commit = 10'000;

/// Files are remembered where they have an order of their own, and else transactions.
std::uint64_t id_of(const LogPosition& position) {
    return position.kind == Kind::Lsn || position.kind == Kind::Commit ? position.transaction : position.log;
}

bool share_commit(const Place& a, const Place& b) {
    return a[0] == b[0] && a[1] == b[1];
}

std::uint64_t entry_of(const Sighting& seen) {
    const LogPosition& position = seen.position;
    const std::array<std::uint64_t, 4> parts{seen.content, position.row, position.place[2], position.place[3]};
    return XXH3_64bits(parts.data(), sizeof parts) << 1 | (seen.is_insert ? 0U : 1U);
}

std::uint64_t snapshot_place(const LogPosition& position) {
    Place place = position.place;
    if (position.kind == Kind::Lsn) place[0] = 0;
    return XXH3_64bits(place.data(), sizeof place);
}

}  // namespace

Trace trace_of(const Sighting& seen) {
    constexpr int offset_bits = 40;
    const LogPosition& position = seen.position;
    const Place& place = position.place;
    // With a GTID, a failover changes the place and a restart can change the time.
    if (position.origin != 0) return {seen.fingerprint, {0, position.transaction}, true};
    std::uint64_t number = place[1];
    if (position.kind == Kind::Binlog) number += place[0] << offset_bits;
    if (position.kind == Kind::Ordered && place[0] != 0) number = place[0];
    if (position.kind == Kind::Journal) number = 0;
    return {seen.fingerprint, {seen.time, number}, position.kind != Kind::Lsn};
}

Verdict TableHistory::take(const Sighting& seen, std::uint64_t gaps) {
    snapshot_.reset();
    if (seen.position.kind == Kind::None) return Verdict::New;
    const Standing standing = standing_of(seen);
    const bool is_in_doubt = standing != Standing::Ahead && may_lie_in_gap(seen);
    Verdict verdict = judge(seen, standing);
    last_sent_at_ = seen.position.sent_at;

    if (verdict == Verdict::New && std::exchange(gaps_, gaps) != gaps)
        after_gap_ = Past{id_of(seen.position), latest_, seen.position.place};
    if (is_in_doubt && (verdict == Verdict::Resent || standing == Standing::Unseen)) verdict = Verdict::Unsure;
    if (is_disordered_ && verdict == Verdict::Resent) return Verdict::Unsure;
    if (verdict == Verdict::Unsure) {
        // It may put a row back to an earlier state, so the rest of the replay has to be applied too.
        doubt_replays();
    } else if (verdict != Verdict::Resent) {
        if (trail_.unproved() != 0) return Verdict::Refuted;
        trail_.add(trace_of(seen));
        is_reapplying_ = false;
    }
    return verdict;
}

void TableHistory::doubt_replays() {
    constexpr std::uint64_t highest = std::numeric_limits<std::uint64_t>::max();
    after_gap_ = Past{0, latest_, {highest, highest, highest, highest}};
}

void TableHistory::note(Finding finding, const Sighting& seen) {
    const Trace trace = trace_of(seen);
    if (finding == Finding::Repeated) return trail_.repeat(trace);
    if (finding == Finding::Presumed) return trail_.presume(trace);
    (finding == Finding::Merged ? is_disordered_ : is_reapplying_) = true;
    // Later replays are compared with the trail, so it must not have a change twice.
    if (finding == Finding::Merged || trail_.find(trace) == Trail::Evidence::Unseen) trail_.add(trace);
}

Verdict TableHistory::judge(const Sighting& seen, Standing standing) {
    switch (standing) {
        case Standing::Ahead:
        case Standing::Unseen: adopt(seen); return Verdict::New;
        case Standing::InGroup: return take_in_group(seen);
        case Standing::Behind: replayed_ = 0; return Verdict::Resent;
        case Standing::Moved: return take_moved(seen);
        case Standing::Unknown: break;
    }
    return Verdict::Unsure;
}

TableHistory::Standing TableHistory::standing_of(const Sighting& seen) const {
    const LogPosition& position = seen.position;
    if (position.kind != head_.kind) return Standing::Ahead;
    if (position.kind == Kind::Lsn) return standing_by_lsn(seen);
    if (position.kind == Kind::Commit) return standing_by_commit(seen);
    if (const std::optional<Standing> standing = standing_by_gtid(seen)) return *standing;
    return is_in_group(seen) ? Standing::InGroup : standing_by_log(seen);
}

TableHistory::Standing TableHistory::standing_by_lsn(const Sighting& seen) const {
    const std::uint64_t last_commit = seen.position.place[0];
    const std::uint64_t lsn = seen.position.place[1];
    if (seen.time > latest_ || lsn > highest_lsn_) return Standing::Ahead;
    if (seen.position.transaction == head_.transaction) {
        if (lsn == head_.place[1]) return Standing::InGroup;
        return lsn > head_.place[1] ? Standing::Ahead : Standing::Behind;
    }
    if (find(seen.position.transaction) != nullptr) return Standing::Behind;
    const auto is_before = [&](const Place& place) { return std::max(place[0], place[1]) < last_commit; };
    if (is_before(head_.place) && std::ranges::all_of(recent_, is_before, &Past::place)) return Standing::Ahead;
    if (!forgotten_ || seen.time > forgotten_->time || lsn > forgotten_->place[1]) return Standing::Unseen;
    return last_commit == 0 && seen.time == latest_ ? Standing::Unknown : Standing::Behind;
}

TableHistory::Standing TableHistory::standing_by_commit(const Sighting& seen) const {
    const LogPosition& position = seen.position;
    if (is_in_group(seen)) return position.place > head_.place ? Standing::Ahead : Standing::InGroup;
    if (share_commit(position.place, head_.place)) {
        if (find(position.transaction) != nullptr) return Standing::Behind;
        return forgotten_ && seen.time <= latest_ ? Standing::Unknown : Standing::Ahead;
    }
    return position.place > head_.place || seen.time > latest_ ? Standing::Ahead : Standing::Behind;
}

/// After a failover the same transactions come from other files. Within one log, a replica can commit GTIDs out of
/// their order.
std::optional<TableHistory::Standing> TableHistory::standing_by_gtid(const Sighting& seen) const {
    const LogPosition& position = seen.position;
    if (position.transaction == 0 || position.origin != head_.origin || position.transaction > head_.transaction ||
        seen.time > latest_ || position.kind != Kind::Binlog)
        return std::nullopt;
    if (position.transaction == head_.transaction)
        return position.place[0] != head_.place[0] ? std::optional(Standing::Moved) : std::nullopt;
    if (position.place < head_.place || position.place[0] > head_.place[0] + 1) return Standing::Behind;
    return replayed_ || follows_pause(seen) ? std::optional(Standing::Unknown) : std::nullopt;
}

TableHistory::Standing TableHistory::standing_by_log(const Sighting& seen) const {
    const LogPosition& position = seen.position;
    if (position.log == head_.log) {
        if (position.place > head_.place || (position.place == head_.place && seen.time > head_time_))
            return Standing::Ahead;
        // A connector that restarts inside a transaction with a GTID can give it another time.
        const bool is_own = position.transaction != 0 && position.transaction == head_.transaction;
        return seen.time > latest_ && !is_own ? Standing::Ahead : Standing::Behind;
    }
    if (seen.time > latest_) return Standing::Ahead;
    const auto is_within = [&](const Past& past) {
        return seen.time <= past.time && (position.kind == Kind::Journal || position.place <= past.place);
    };
    const Past* const past = find(position.log);
    if (past != nullptr && is_within(*past)) return Standing::Behind;
    if (position.place > head_.place) return Standing::Ahead;
    return past == nullptr && forgotten_ && is_within(*forgotten_) ? Standing::Behind : Standing::Unseen;
}

bool TableHistory::may_lie_in_gap(const Sighting& seen) const {
    if (!after_gap_ || seen.time > after_gap_->time) return false;
    const LogPosition& position = seen.position;
    if (position.kind != Kind::Lsn) return position.place < after_gap_->place;
    return position.transaction != after_gap_->id || position.place[1] < after_gap_->place[1];
}

bool TableHistory::follows_pause(const Sighting& seen) const {
    return last_sent_at_ > 0 && seen.position.sent_at > last_sent_at_ &&
           seen.position.sent_at - last_sent_at_ > shortest_restart_ms;
}

bool TableHistory::is_in_group(const Sighting& seen) const {
    const LogPosition& position = seen.position;
    if (position.kind != head_.kind) return false;
    if (position.kind == Kind::Journal && seen.time != 0) return seen.time == head_time_;
    if (id_of(position) != id_of(head_)) return false;
    if (position.kind == Kind::Lsn) return position.place[1] == head_.place[1];
    return position.kind == Kind::Commit ? share_commit(position.place, head_.place) : position.place == head_.place;
}

const TableHistory::Past* TableHistory::find(std::uint64_t id) const {
    const auto found = std::find_if(recent_.rbegin(), recent_.rend(), [&](const Past& past) { return past.id == id; });
    return found == recent_.rend() ? nullptr : &*found;
}

/// For a change that is not among those that are kept of its group.
bool TableHistory::may_restart_in_forgotten(const Sighting& seen) const {
    const LogPosition& position = seen.position;
    const bool is_next_row = position.kind == Kind::Binlog && !has_several_events_ && position.row > head_.row;
    return forgotten_of_group_ != 0 && follows_pause(seen) && !is_next_row && position.place <= head_.place;
}

Verdict TableHistory::take_in_group(const Sighting& seen) {
    if (is_lost_in_group_) {
        adopt(seen);
        return Verdict::Echo;
    }
    const std::uint64_t entry = entry_of(seen);
    if (replayed_ && *replayed_ < forgotten_of_group_ + group_.size() &&
        (*replayed_ < forgotten_of_group_ || group_[*replayed_ - forgotten_of_group_] == entry))
        return replay_through(*replayed_ + 1);
    const auto found = static_cast<std::size_t>(std::ranges::find(group_, entry) - group_.begin());
    Verdict verdict = Verdict::New;
    if (found != group_.size()) {
        verdict = replayed_ ? Verdict::Resent : judge_equal(seen, found);
        if (verdict == Verdict::Resent) return replay_through(forgotten_of_group_ + found + 1);
    } else if (forgotten_of_group_ != 0 && seen.position.place < head_.place && seen.position.kind != Kind::Lsn) {
        replayed_.reset();
        return Verdict::Resent;
    } else if (may_restart_in_forgotten(seen)) {
        is_lost_in_group_ = true;
        verdict = Verdict::Echo;
    }
    adopt(seen);
    return verdict;
}

/// For a change that equals an earlier one of its group, with no replay under way.
Verdict TableHistory::judge_equal(const Sighting& seen, std::size_t found) const {
    const LogPosition& position = seen.position;
    if (position.is_unique) return Verdict::Resent;
    // The rows of one event differ in `row`, which Maxwell does not send.
    const bool is_one_event = position.kind == Kind::Binlog && !has_several_events_;
    if (!seen.has_key && (seen.is_insert || position.kind == Kind::Binlog || position.kind == Kind::Commit)) {
        if (is_one_event && position.sent_at != 0) return follows_pause(seen) ? Verdict::Resent : Verdict::Twin;
        if (seen.follows_other_table) return seen.is_trusted ? Verdict::Resent : Verdict::Twin;
        return follows_pause(seen) ? Verdict::Twin : Verdict::New;
    }
    const bool is_told_apart = is_one_event || position.kind == Kind::Commit ||
                               (position.kind == Kind::Journal && position.place <= head_.place);
    const bool may_be_undone = std::any_of(group_.begin() + static_cast<std::ptrdiff_t>(found) + 1, group_.end(),
                                           [](std::uint64_t entry) { return (entry & 1) != 0; });
    return !is_told_apart && may_be_undone ? Verdict::Echo : Verdict::Resent;
}

/// Its changes can only be counted, which takes a replay that began before it.
Verdict TableHistory::take_moved(const Sighting& seen) {
    if (!replayed_) return Verdict::Unsure;
    if (++*replayed_ < in_transaction_) return Verdict::Resent;
    --in_transaction_;
    adopt(seen);
    return Verdict::Resent;
}

Verdict TableHistory::replay_through(std::uint64_t count) {
    replayed_ = count;
    if (count == forgotten_of_group_ + group_.size()) replayed_.reset();
    return Verdict::Resent;
}

void TableHistory::rewind(std::uint64_t commit_lsn) {
    if (head_.kind == Kind::Ordered && head_.place[0] == commit_lsn) replayed_ = 0;
}

void TableHistory::adopt(const Sighting& seen) {
    const LogPosition& position = seen.position;
    Place place = position.place;
    if (is_in_group(seen)) {
        place = std::max(place, head_.place);
        has_several_events_ = has_several_events_ || position.row <= head_.row;
    } else {
        leave_head(position);
        group_.clear();
        forgotten_of_group_ = 0;
        has_several_events_ = is_lost_in_group_ = false;
    }
    if (group_.size() == kept_of_group + kept_of_group / 2) {
        group_.erase(group_.begin(), group_.end() - kept_of_group);
        forgotten_of_group_ += kept_of_group / 2;
    }
    group_.push_back(entry_of(seen));
    in_transaction_ = position.transaction == head_.transaction ? in_transaction_ + 1 : 1;
    const std::int64_t sent_at = std::max(head_.sent_at, position.sent_at);
    head_ = position;
    head_.sent_at = sent_at;
    head_.place = place;
    head_time_ = seen.time;
    latest_ = std::max(latest_, seen.time);
    highest_lsn_ = std::max(highest_lsn_, place[1]);
    replayed_.reset();
}

void TableHistory::leave_head(const LogPosition& next) {
    if (next.kind != head_.kind || (next.kind == Kind::Commit && !share_commit(next.place, head_.place))) {
        recent_.clear();
        forgotten_.reset();
        return;
    }
    if (id_of(next) == id_of(head_)) return;
    // The changes of two servers can alternate in one file.
    if (next.kind == Kind::Binlog) std::erase_if(recent_, [&](const Past& past) { return past.id == head_.log; });
    recent_.push_back({id_of(head_), latest_, head_.place});
    // Beside the LSN of a commit, the last transactions only have to make up for one that is missing or old.
    const auto is_needed = [&](const Past& past) {
        if (next.kind != Kind::Lsn) return next.kind == Kind::Commit;
        return next.place[0] == 0 || latest_ - past.time <= longest_commit;
    };
    for (; recent_.size() > (is_needed(recent_.front()) ? most_recent : fewest_recent);
         recent_.erase(recent_.begin())) {
        Place lost = recent_.front().place;
        if (next.kind == Kind::Lsn) lost[0] = 0;
        forgotten_ = Past{0, recent_.front().time, forgotten_ ? std::max(forgotten_->place, lost) : lost};
    }
}

/// A snapshot has one position. It starts again at another, unless the source was idle and has the same rows.
bool TableHistory::restarts_snapshot(const Sighting& row) const {
    if (!snapshot_) return false;
    if (row.content == snapshot_->first_content && (row.has_key || follows_pause(row))) return true;
    return snapshot_->place != 0 && snapshot_place(row.position) != snapshot_->place &&
           (row.is_marked_first || follows_pause(row));
}

void TableHistory::take_snapshot_row(const Sighting& row, std::uint64_t record) {
    if (!snapshot_) snapshot_ = OpenSnapshot{record, 0, snapshot_place(row.position), row.content};
    if (snapshot_->place != snapshot_place(row.position)) snapshot_->place = 0;
    ++snapshot_->rows;
    if (row.has_key) snapshot_->last_rows.add(row.content);
    last_sent_at_ = row.position.sent_at;
}

/// The stored form is these numbers in this order. A list is led by its length, and an optional part by 0 or 1.
template <class Self, class Visit>
void TableHistory::each_number(Self& self, Visit visit) {
    const auto all = [&](auto&... numbers) { (visit(numbers), ...); };
    const auto past = [&](auto& item) {
        all(item.id, item.time, item.place[0], item.place[1], item.place[2], item.place[3]);
    };
    const auto list = [&](auto& items, auto each) {
        std::size_t count = items.size();
        visit(count);
        if constexpr (!std::is_const_v<Self>) items.resize(std::min(count, 2 * kept_of_group));
        for (auto& item : items) each(item);
    };
    const auto optional = [&](auto& item, auto each) {
        bool is_there = item.has_value();
        visit(is_there);
        if constexpr (!std::is_const_v<Self>) {
            if (is_there) item = typename std::remove_reference_t<decltype(item)>::value_type{};
        }
        if (item) each(*item);
    };
    auto& head = self.head_;
    all(head.kind, head.place[0], head.place[1], head.place[2], head.place[3], head.row, head.transaction, head.origin,
        head.log, head.sent_at);
    all(self.head_time_, self.latest_, self.last_sent_at_, self.highest_lsn_, self.in_transaction_,
        self.forgotten_of_group_, self.has_several_events_, self.gaps_, self.is_disordered_);
    list(self.group_, visit);
    list(self.recent_, past);
    optional(self.replayed_, visit);
    optional(self.forgotten_, past);
    optional(self.after_gap_, past);
    optional(self.snapshot_, [&](auto& open) {
        all(open.first_record, open.rows, open.place, open.first_content);
        list(open.last_rows.hashes, visit);
    });
    all(self.is_lost_in_group_, self.is_reapplying_);
    Trail::each_number(self.trail_, all, list, optional);
}

TableHistory::TableHistory(const Json& saved) {
    Json::Iterator next = saved.begin();
    each_number(*this, [&]<class Number>(Number& number) {
        if (next == saved.end()) return;
        number = static_cast<Number>(next->template number<std::uint64_t>());
        ++next;
    });
}

void TableHistory::save(std::string& out) const {
    char separator = '[';
    each_number(*this, [&](auto number) {
        const fmt::format_int digits(static_cast<std::uint64_t>(number));
        out.append(1, std::exchange(separator, ',')).append(digits.data(), digits.size());
    });
    out += ']';
}

}  // namespace rh::resends
