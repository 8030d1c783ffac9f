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
    const std::uint64_t database = XXH3_64bits_withSeed(change.database.data(), change.database.size(), system + thread);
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
    const std::array<std::uint64_t, 6> parts{step.table,        step.seen.content,
                                             position.row,      position.transaction,
                                             position.place[2], is_stable ? position.place[1] : 0};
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
    if (!has_position || position.thread != 0) {
        const TableHistory* const known = history_.find(table);
        if (known != nullptr ? known->snapshot().has_value() : is_partitioned_)
            record({.kind = Step::Kind::SnapshotEnd, .table = table});
        if (!has_position) return Verdict::New;
    }
    const Step step{.table = position.thread == 0 ? table : table_in(system, event.change, position.thread),
                    .system = system,
                    .seen = sighting_of(event, position, has_key)};
    const Verdict verdict = record(step);
    return is_partitioned_ ? verdict : consult_recent(step, verdict);
}

/// A file can also merge the partitions of one topic, and then has new changes behind the head.
Verdict ResendFilter::consult_recent(const Step& step, Verdict verdict) {
    const std::uint64_t fingerprint = fingerprint_of(step);
    if (verdict == Verdict::Resent || verdict == Verdict::Unsure) {
        const TableHistory* const table = history_.find(step.table);
        if (verdict == Verdict::Resent && (table == nullptr || table->is_sent_after_head(step.seen))) return verdict;
        const std::optional<bool> has_come = recent_.has(fingerprint, step.seen.time);
        if (!has_come) return verdict;
        if (*has_come) return Verdict::Resent;
        record({.kind = Step::Kind::Disorder, .table = step.table});
        verdict = Verdict::New;
    }
    recent_.add(fingerprint, step.seen.time);
    return verdict;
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
    record({Step::Kind::SnapshotRow, table_of(row), 0, record_number,
            sighting_of(row, row.log_position, has_key && drops_ && is_partitioned_)});
}

std::uint64_t ResendFilter::hash_of_row(const Event& event) {
    return content_of(event.change);
}

bool ResendFilter::may_have_had(const Event& event) const {
    return history_.has_unknown_past() || history_.find(table_of(event)) != nullptr;
}

}  // namespace rh::resends
