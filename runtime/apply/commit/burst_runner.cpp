#include "apply/commit/burst_runner.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "support/prefetch.hpp"

namespace rh {
namespace {

constexpr std::uint64_t first_auto_size = 4'096;
constexpr std::uint64_t largest_auto_size = 131'072;
/// Under slow exits, an automatic burst ends by the clock: a crash then costs little, and others get the write lock.
constexpr std::chrono::seconds longest_auto_burst(1);
/// PostgreSQL reclaims no version of a row that the open transaction has replaced, so its pages and indexes fill up.
constexpr std::uint64_t most_auto_updates_in_postgres = 40'000;
constexpr std::uint64_t records_between_looks_at_clock = 64;
constexpr Duration default_latency(200);
constexpr std::size_t preview_window = 1'024;

std::uint64_t first_size(const BurstConfig& config) {
    if (config.unit == BurstConfig::Unit::All) return std::numeric_limits<std::uint64_t>::max();
    return config.unit == BurstConfig::Unit::Exact ? config.fetch_unit : first_auto_size;
}

std::uint64_t most_updates_for(const PipelineConfig& pipeline) {
    const bool has_postgres =
        std::any_of(pipeline.targets.begin(), pipeline.targets.end(),
                    [](const TargetConfig& target) { return target.kind == TargetKind::Postgres; });
    return has_postgres ? most_auto_updates_in_postgres : std::numeric_limits<std::uint64_t>::max();
}

/// A batch lies in the cache of the core that read it. A row's text follows its values, so both come in one sweep.
[[gnu::always_inline]] inline void prefetch_ahead_of(const std::vector<Change>& changes, std::size_t present) {
    constexpr std::size_t distance = 4;
    if (present + 2 * distance >= changes.size()) return;
    prefetch<4>(&changes[present + 2 * distance]);
    const Change& sooner = changes[present + distance];
    if (!sooner.before.empty()) prefetch<4>(sooner.before.data());
    if (!sooner.after.empty()) prefetch<4>(sooner.after.data());
}

}  // namespace

BurstRunner::BurstRunner(const ApplyContext& context, const BurstConfig& config, Progress& progress,
                         Committed committed)
    : applier_(context.applier),
      targets_(applier_.targets()),
      notify_events_(context.notify_events),
      memory_(context.memory),
      commit_hooks_(context.commit_hooks),
      observer_(context.observer),
      is_acknowledged_early_(applier_.pipeline().source && applier_.pipeline().source->scope == Scope::Card),
      config_(config),
      progress_(progress),
      committed_(std::move(committed)),
      dispatcher_(applier_, notify_events_, memory_),
      most_updates_(most_updates_for(applier_.pipeline())),
      burst_size_(first_size(config)) {
    for (const std::unique_ptr<TargetTransaction>& target : targets_) target->set_closed(false);
}

bool BurstRunner::take(const Batch& batch) {
    next_change_ = next_omission_ = previewed_ = 0;
    try {
        if (!batch.claimed.empty()) {
            // What was read under a former claim must be committed under it, or not at all.
            if (can_finish()) finish(false);
            progress_.take_over(batch.claimed);
        }
        const bool took_all = take_transactions(batch);
        dispatcher_.end_batch(batch);
        keep_last_bookmark();
        applier_.drop_previews();
        return took_all;
    } catch (const Error& error) {
        fail_with(error);
    }
}

bool BurstRunner::take_transactions(const Batch& batch) {
    for (std::size_t index = 0; index < batch.boundaries.size(); ++index) {
        const Boundary& boundary = batch.boundaries[index];
        apply_up_to(batch, boundary.end, index);
        dispatcher_.end_transaction();
        reach(boundary);
        if (boundary.has_sequel) continue;
        if (boundary.ends_input || is_full()) finish(boundary.ends_input);
        // An exit that has been shown later changes must not be told of a commit without them.
        if (!applier_.runtime().is_stopping() || previewed_ > next_change_) continue;
        if (!is_acknowledged_early_ || index + 1 == batch.boundaries.size()) return false;
    }
    apply_up_to(batch, batch.changes.size(), batch.boundaries.size());
    return true;
}

void BurstRunner::apply_up_to(const Batch& batch, std::size_t end, std::size_t boundary) {
    if (!has_work_ && (next_change_ < end || boundary < batch.boundaries.size())) {
        has_work_ = true;
        began_ = Clock::now();
        notify_events_.begin_import();
    }
    if (next_omission_ < batch.omissions.size()) count_omissions(batch, boundary);
    if (next_change_ < end) source_time_ = batch.changes[end - 1].origin.timestamp;
    const bool may_leave_out = progress_.is_uneven();
    for (; next_change_ < end; ++next_change_) {
        const Change& change = batch.changes[next_change_];
        prefetch_ahead_of(batch.changes, next_change_);
        is_in_transaction_ = true;
        count_record(change);
        if (change.operation == Operation::Update) ++updates_;
        if ((may_leave_out || failure_) && is_left_out(change)) continue;
        if (config_.rate > 0) keep_pace();
        if (applier_.works_ahead() && previewed_ <= next_change_ + preview_window / 2) look_ahead(batch, boundary);
        try {
            dispatcher_.take(change, notify_events_.record(reads_.read));
        } catch (const Error& error) {
            close_targets(error, applier_.target_index(change));
            if (has_acted_on_failure_) throw;
        }
    }
}

/// Shows the exits that work ahead the next changes, as far as they are sure to be in this burst.
void BurstRunner::look_ahead(const Batch& batch, std::size_t boundary) {
    std::size_t end = std::min(next_change_ + preview_window, batch.changes.size());
    for (std::uint64_t records = records_; boundary < batch.boundaries.size() && batch.boundaries[boundary].end < end;
         ++boundary) {
        const Boundary& next = batch.boundaries[boundary];
        records += next.records;
        if (next.ends_input || records >= burst_size_) end = next.end;
    }
    if (end <= previewed_) return;
    for (previewed_ = std::max(previewed_, next_change_); previewed_ < end; ++previewed_) {
        if (!is_left_out(batch.changes[previewed_])) applier_.preview(batch.changes[previewed_]);
    }
}

bool BurstRunner::is_left_out(const Change& change) const {
    const std::size_t target = applier_.target_index(change);
    return targets_[target]->is_closed() || progress_.has_taken(target, change);
}

/// A table that is listed twice gives two changes for one record.
void BurstRunner::count_record(const Change& change) {
    const std::pair record(change.origin.sequence, change.origin.digest);
    if (is_record(change) && std::exchange(last_record_, record) != record) ++reads_.read;
}

void BurstRunner::count_omissions(const Batch& batch, std::size_t boundary) {
    for (; next_omission_ < batch.omissions.size() && batch.omissions[next_omission_].boundary <= boundary;
         ++next_omission_) {
        const Omission& omission = batch.omissions[next_omission_];
        ++reads_.read;
        if (omission.reason == Omission::Reason::Resent) {
            ++reads_.resent;
        } else if (const auto known = reads_.unlisted.find(omission.table); known != reads_.unlisted.end()) {
            ++known->second;
        } else {
            reads_.unlisted.emplace(omission.table, 1);
        }
    }
}

void BurstRunner::keep_pace() {
    // A sleep overshoots, and the next changes may make up for that much.
    constexpr std::chrono::milliseconds slack(5);
    const auto interval = std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(1 / config_.rate));
    applier_.runtime().sleep_until(next_turn_);
    next_turn_ = std::max(next_turn_, Clock::now() - slack) + interval;
}

void BurstRunner::reach(const Boundary& boundary) {
    if (last_bookmark_ != nullptr && last_bookmark_->part != boundary.bookmark.part) keep_last_bookmark();
    last_bookmark_ = &boundary.bookmark;
    records_ += boundary.records;
    ended_on_commit_mark_ = boundary.is_commit_mark;
    is_in_transaction_ = false;
}

/// Copying a bookmark at every boundary would cost as much as a change, so it waits until it is needed.
void BurstRunner::keep_last_bookmark() {
    if (last_bookmark_ == nullptr) return;
    progress_.reach(*last_bookmark_);
    if (committed_) {
        latest_ = kept_copy(*last_bookmark_);
        unacknowledged_[latest_->part] = *latest_;
    }
    last_bookmark_ = nullptr;
}

bool BurstRunner::is_full() const {
    if (records_ >= burst_size_) return true;
    if (config_.unit != BurstConfig::Unit::Auto || previewed_ > next_change_) return false;
    if (updates_ >= most_updates_) return true;
    const bool looks_at_clock =
        records_ < records_between_looks_at_clock || records_ % records_between_looks_at_clock == 0 || config_.rate > 0;
    return looks_at_clock && Clock::now() - began_ >= longest_auto_burst;
}

void BurstRunner::finish(bool ends_input) {
    const bool has_records = reads_.read > 0;
    try {
        dispatcher_.close_chunk();
        keep_last_bookmark();
        if (has_work_ || ends_input) commit_targets(ends_input);
        if (failure_) throw Error(*failure_);
        acknowledge(ends_input);
        if (ends_input) notify_events_.end_import();
    } catch (const Error& error) {
        fail_with(error);
    }
    if (config_.unit == BurstConfig::Unit::Auto && records_ >= burst_size_)
        burst_size_ = std::min(burst_size_ * 2, largest_auto_size);
    if (observer_ != nullptr && has_records)
        observer_->committed(Clock::now() - began_, std::exchange(source_time_, 0));
    ++finished_;
    records_ = updates_ = 0;
    has_work_ = false;
}

void BurstRunner::let_go_of_batches() {
    try {
        dispatcher_.close_chunk();
    } catch (const Error& error) {
        fail_with(error);
    }
}

void BurstRunner::shrink() {
    burst_size_ = first_size(config_);
}

Duration BurstRunner::latency() const {
    return config_.latency.value_or(ended_on_commit_mark_ ? Duration() : default_latency);
}

}  // namespace rh
