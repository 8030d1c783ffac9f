#include "formats/resends/resend_filter.hpp"

#include <xxhash.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

namespace rh::resends {
namespace {

/// The record's own hash will not do: a resent record has another processing time. Bookmarks hold this one.
std::uint64_t content_of(const RawChange& change) {
    std::uint64_t hash =
        XXH3_64bits_withSeed(change.table.data(), change.table.size(), static_cast<std::uint64_t>(change.operation));
    for (const RawImage& image : {change.before, change.after}) {
        if (!image) continue;
        for (const RawField& field : *image) {
            const std::string_view text = field.value.is_string() ? field.value.as_string() : "";
            hash = XXH3_64bits_withSeed(text.data(), text.size(), hash + static_cast<std::uint64_t>(field.cell));
        }
    }
    return hash;
}

/// Maxwell's system is the server that first wrote the row, and all of them share the log that it reads.
std::uint64_t system_of(const Event& event) {
    const std::string_view system = event.change.dialect == Dialect::Maxwell ? "" : event.system;
    return XXH3_64bits(system.data(), system.size());
}

std::uint64_t table_in(std::uint64_t system, const RawChange& change, std::uint64_t thread) {
    const std::uint64_t database =
        XXH3_64bits_withSeed(change.database.data(), change.database.size(), system + thread);
    const std::uint64_t schema = XXH3_64bits_withSeed(change.schema.data(), change.schema.size(), database);
    return XXH3_64bits_withSeed(change.table.data(), change.table.size(), schema);
}

Sighting sighting_of(const Event& event, const LogPosition& position, bool has_key) {
    return {position,
            position.has_source_time ? event.timestamp : 0,
            content_of(event.change),
            event.change.operation == Operation::Insert,
            has_key,
            event.snapshot == SnapshotMark::First};
}

/// Without what a restart or a failover can change.
std::uint64_t fingerprint_of(const Step& step) {
    const LogPosition& position = step.seen.position;
    const bool is_stable = position.origin == 0 && position.kind != LogPosition::Kind::Journal;
    const std::uint64_t commit = position.kind == LogPosition::Kind::Ordered ? position.place[0] : 0;
    const std::array<std::uint64_t, 7> parts{step.table,
                                             step.seen.content,
                                             position.row,
                                             position.transaction,
                                             commit,
                                             position.place[2],
                                             is_stable ? position.place[1] : 0};
    return XXH3_64bits(parts.data(), sizeof parts);
}

}  // namespace

class ResendFilter::Journal final : public StateTail {
public:
    explicit Journal(StreamHistory start) : start_(std::move(start)) {}

    void complete(std::string& state, std::uint32_t count) const override {
        StreamHistory history = start_;
        for (std::uint32_t index = 0; index < count; ++index) history.take(steps[index]);
        state.pop_back();
        if (!state.ends_with('{')) state += ',';
        history.save(state);
        state += '}';
    }

    std::vector<Step> steps;

private:
    StreamHistory start_;
};

void ResendFilter::load(const Json& state, bool covers_changes) {
    history_.load(state, covers_changes);
    if (!wants_proof_) history_.accept_replays();
    presumed_.clear();
    is_refuted_ = false;
    recent_ = RecentChanges(covers_changes ? std::optional(history_.latest()) : std::nullopt);
    journal_.reset();
}

void ResendFilter::start_batch() {
    is_journal_sealed_ = true;
    is_journal_in_batch_ = false;
}

void ResendFilter::stamp(Boundary& boundary, Batch& batch) {
    if (history_.empty() && !is_partitioned_) return;
    if (!journal_) {
        journal_ = std::make_shared<Journal>(history_.share());
        is_journal_sealed_ = is_journal_in_batch_ = false;
    }
    if (!std::exchange(is_journal_in_batch_, true)) batch.state_tails.push_back(journal_);
    boundary.state_tail = journal_.get();
    boundary.steps = static_cast<std::uint32_t>(journal_->steps.size());
}

Verdict ResendFilter::record(const Step& step) {
    if (!journal_ || is_journal_sealed_) {
        const std::size_t expected = journal_ ? journal_->steps.size() : 0;
        journal_ = std::make_shared<Journal>(history_.share());
        journal_->steps.reserve(expected + expected / 8);
        is_journal_sealed_ = is_journal_in_batch_ = false;
    }
    return history_.take(journal_->steps.emplace_back(step));
}

std::uint64_t ResendFilter::table_of(const Event& event) {
    return table_in(system_of(event), event.change, 0);
}

LogPosition ResendFilter::position_of(const Event& event) const {
    LogPosition position = drops_ ? event.log_position : LogPosition();
    if (position.kind != LogPosition::Kind::Marked) return position;
    position.place[0] = history_.commit_lsn();
    position.kind = position.place[0] != 0 ? LogPosition::Kind::Ordered : LogPosition::Kind::Lsn;
    // With neither its commit's LSN nor its id, a late commit could not be told from a resend.
    return position.place[0] == 0 && position.transaction == 0 ? LogPosition() : position;
}

Verdict ResendFilter::take(const Event& event, bool has_key) {
    const LogPosition position = position_of(event);
    const bool has_position = position.kind != LogPosition::Kind::None;
    const std::uint64_t system = system_of(event);
    const std::uint64_t table = table_in(system, event.change, 0);
    // A tombstone may be a resend itself, and then deletes a row that only the rest of the replay brings back.
    if (!has_position && event.change.may_miss && event.change.operation == Operation::Delete && !history_.empty())
        record({.kind = Step::Kind::Tombstone});
    if (!has_position || position.thread != 0) {
        const TableHistory* const known = history_.find(table);
        if (known != nullptr ? known->snapshot().has_value() : is_partitioned_)
            record({.kind = Step::Kind::SnapshotEnd, .table = table});
        if (!has_position) return Verdict::New;
    }
    Step step{.table = position.thread == 0 ? table : table_in(system, event.change, position.thread),
              .system = system,
              .seen = sighting_of(event, position, has_key)};
    step.seen.fingerprint = fingerprint_of(step);
    step.seen.is_trusted = !wants_proof_;
    Verdict verdict = record(step);
    if (verdict == Verdict::Resent || verdict == Verdict::Unsure) verdict = weigh(step, verdict);
    if (verdict == Verdict::Refuted) is_refuted_ = true;
    if (verdict != Verdict::Resent && !is_partitioned_) recent_.add(step.seen.fingerprint, step.seen.time);
    return verdict;
}

/// For a change that does not lie ahead. `verdict` is what its position says.
Verdict ResendFilter::weigh(const Step& step, Verdict verdict) {
    const TableHistory* const table = history_.find(step.table);
    if (table == nullptr || table->trail().empty() || history_.is_released(step)) return verdict;
    const Trail& trail = table->trail();
    const bool is_sent_later = table->is_sent_after_head(step.seen);
    if (is_partitioned_ && (verdict == Verdict::Unsure || !wants_proof_)) {
        // It is applied whatever the trail says, but can still prove those that were dropped before it.
        if (trail.unproved() != 0 && evidence_of(step, trail) == Trail::Evidence::Came)
            conclude(step, Finding::Repeated);
        return verdict;
    }
    if (!wants_proof_ && verdict == Verdict::Resent && is_sent_later) return verdict;

    const Trail::Evidence evidence = evidence_of(step, trail);
    const bool strays = trail.strays(trace_of(step.seen));
    if (trail.unproved() != 0 && (strays || evidence == Trail::Evidence::Unseen)) return Verdict::Refuted;
    if (evidence == Trail::Evidence::Came)
        return conclude(step, table->is_reapplying() ? Finding::Reapplied : Finding::Repeated);
    if (evidence == Trail::Evidence::Unseen) {
        // One that was made later can also be a resend that a connector with new settings has written otherwise.
        const bool is_of_other_stream =
            !is_partitioned_ && !is_sent_later &&
            (!history_.has_unknown_past() || recent_.has(step.seen.fingerprint, step.seen.time).has_value());
        return conclude(step, is_of_other_stream ? Finding::Merged : Finding::Reapplied);
    }
    if (!wants_proof_) return verdict;
    // A connector makes a resend after the originals. What it made among them is rather of another partition.
    const bool may_be_replay =
        is_partitioned_ || is_sent_later || step.seen.position.sent_at == 0 || (trail.is_anchored() && !strays);
    if (verdict == Verdict::Resent && may_be_replay && !table->is_reapplying()) {
        bool& are_sent_later = presumed_.try_emplace(step.table, true).first->second;
        are_sent_later = are_sent_later && is_sent_later;
        return conclude(step, Finding::Presumed);
    }
    return trail.unproved() != 0 ? Verdict::Refuted : conclude(step, Finding::Reapplied);
}

Trail::Evidence ResendFilter::evidence_of(const Step& step, const Trail& trail) {
    const Trail::Evidence evidence = trail.find(trace_of(step.seen));
    if (evidence != Trail::Evidence::Untold || is_partitioned_) return evidence;
    const std::optional<bool> has_come = recent_.has(step.seen.fingerprint, step.seen.time);
    if (!has_come) return evidence;
    return *has_come ? Trail::Evidence::Came : Trail::Evidence::Unseen;
}

Verdict ResendFilter::conclude(Step step, Finding finding) {
    step.kind = Step::Kind::Finding;
    step.finding = finding;
    record(step);
    if (finding != Finding::Presumed) presumed_.erase(step.table);
    if (presumed_.empty()) has_announced_ = false;
    if (finding == Finding::Merged) return Verdict::New;
    return finding == Finding::Reapplied ? Verdict::Unsure : Verdict::Resent;
}

/// The gap may have taken the change that would have proved a replay.
void ResendFilter::note_gap() {
    for (const auto& entry : presumed_) record({.kind = Step::Kind::Acceptance, .table = entry.first});
    presumed_.clear();
    record({.kind = Step::Kind::Gap});
}

/// A replay that has repeated nothing yet still owes its proof in the next input.
ResendFilter::Unproved ResendFilter::end_input() {
    Unproved unproved;
    if (is_partitioned_ || is_refuted_) return unproved;
    for (const auto& [table, are_sent_later] : presumed_) {
        const Trail& trail = history_.find(table)->trail();
        unproved.changes += trail.unproved();
        unproved.is_plausible = unproved.is_plausible && (are_sent_later || trail.is_anchored());
    }
    is_refuted_ = !unproved.is_plausible;
    if (is_refuted_) return unproved;
    for (const auto& entry : presumed_) {
        if (history_.find(entry.first)->trail().is_anchored())
            record({.kind = Step::Kind::Acceptance, .table = entry.first});
    }
    presumed_.clear();
    return unproved;
}

void ResendFilter::begin(std::uint64_t commit_lsn) {
    if (drops_ && (commit_lsn != 0 || history_.commit_lsn() != 0))
        record({.kind = Step::Kind::Begin, .number = commit_lsn});
}

std::optional<OpenSnapshot> ResendFilter::restarted_by(const Event& row, bool has_key) const {
    const TableHistory* const table = history_.find(table_of(row));
    if (table == nullptr || !table->restarts_snapshot(sighting_of(row, row.log_position, has_key))) return std::nullopt;
    return table->snapshot();
}

bool ResendFilter::repeats_snapshot_row(const Event& row) const {
    const TableHistory* const table = drops_ && is_partitioned_ ? history_.find(table_of(row)) : nullptr;
    return table != nullptr && table->snapshot() && table->snapshot()->last_rows.has(content_of(row.change));
}

/// The bookmark of a file would have the last rows of every table that has not changed since its snapshot.
void ResendFilter::take_snapshot_row(const Event& row, std::uint64_t record_number, bool has_key) {
    record({.kind = Step::Kind::SnapshotRow,
            .table = table_of(row),
            .number = record_number,
            .seen = sighting_of(row, row.log_position, has_key && drops_ && is_partitioned_)});
}

std::uint64_t ResendFilter::hash_of_row(const Event& event) {
    return content_of(event.change);
}

bool ResendFilter::may_have_had(const Event& event) const {
    return history_.has_unknown_past() || history_.find(table_of(event)) != nullptr;
}

}  // namespace rh::resends
