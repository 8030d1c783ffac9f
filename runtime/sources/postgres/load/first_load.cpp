#include "sources/postgres/load/first_load.hpp"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "config/policy.hpp"

namespace rh::postgres {
namespace {

/// With these a failure reaches to the ends of its source transaction, so those must not be chosen by chance.
bool depends_on_transactions(const PipelineConfig& pipeline) {
    return takes_whole_transactions(pipeline) || pipeline.source->scope == Scope::Card ||
           std::ranges::any_of(pipeline.targets, [](const TargetConfig& target) {
               return target.commit_on_failure || target.scope == Scope::Card;
           });
}

}  // namespace

std::size_t ChunkSizer::next() {
    // It looks over more chunks than the reader's queue holds, or it would only time the filling of that.
    constexpr std::size_t window = 64;
    constexpr std::chrono::milliseconds wanted(6 * window);
    constexpr double most_rows = 1 << 16;
    if (chunks_++ % window != 0) return rows_;
    const Clock::time_point now = Clock::now();
    const std::chrono::duration<double> took = now - std::exchange(since_, now);
    if (chunks_ > 1)
        rows_ = static_cast<std::size_t>(
            std::clamp(static_cast<double>(rows_) * std::min(wanted / took, 2.0), 1.0, most_rows));
    return rows_;
}

FirstLoad::Phase FirstLoad::phase() const {
    return phase_ == Phase::Idle && !planner_.waiting.empty() ? Phase::Waiting : phase_;
}

void FirstLoad::open_snapshot() {
    syncs_ = std::exchange(planner_.waiting, {});
    std::set<TableName> names;
    for (const TableSync* sync : syncs_) names.insert(sync->table);
    snapshot_ = std::make_unique<Snapshot>(settings_of(catalog_.pipeline()), std::vector(names.begin(), names.end()));
    phase_ = Phase::TakingSnapshot;
}

void FirstLoad::adopt(const SlotCreation::Created& slot) {
    if (planner_.waiting.empty()) return;
    open_snapshot();
    snapshot_->adopt(slot);
}

void FirstLoad::prepare(Transactions& stream, Batch& batch) {
    if (phase_ == Phase::Idle) open_snapshot();
    if (phase_ == Phase::TakingSnapshot) {
        if (!snapshot_->take()) return;
        position_ = snapshot_->visibility().position;
        paused_at_ = stream.place();
        for (TableSync* sync : syncs_) {
            if (sync->copied && !TableCopy::can_resume(*snapshot_, *sync))
                start_again(*sync, "its key or its row filter has changed");
            stream.watch().note_load(*sync, snapshot_->catalog(), snapshot_->connection());
        }
        if (std::ranges::any_of(syncs_, [](const TableSync* sync) { return sync->copied.has_value(); })) {
            stream.align_to(&snapshot_->visibility());
            phase_ = Phase::Aligning;
        }
    }
    if (phase_ == Phase::Aligning && stream.place().position < position_) return;
    stream.align_to(nullptr);
    for (TableSync* sync : syncs_) pause(*sync, stream);
    stream.mark(batch);
    form_groups();
    phase_ = Phase::Copying;
}

void FirstLoad::pause(TableSync& sync, Transactions& stream) {
    sync.state.visibility = snapshot_->visibility();
    sync.has_missed = phase_ == Phase::Aligning;
    stream.tables().pause(sync, paused_at_);
}

/// Groups that are one transaction go first, while the tables that they refer to stand at the snapshot. Small tables
/// then pass large ones, so as to flow sooner, unless they have exits, which may read what is listed before them.
void FirstLoad::form_groups() {
    constexpr double many_rows = 100'000;
    for (std::vector<TableSync*>& syncs : linked_groups(std::exchange(syncs_, {}))) {
        const Chunk chunk = chunks_of(syncs);
        groups_.push_back({std::move(syncs), chunk});
    }
    std::ranges::stable_sort(groups_, {}, [&](const Group& group) {
        const bool is_quick = std::ranges::all_of(group.syncs, [&](const TableSync* sync) {
            return catalog_.pipeline().tables[sync->rule].exits.empty() &&
                   estimated_rows(members_of(sync->table, snapshot_->tables())) < many_rows;
        });
        return group.chunk == Chunk::Uncommitted ? 0 : is_quick ? 1 : 2;
    });
}

Chunk FirstLoad::chunks_of(const std::vector<TableSync*>& group) const {
    const bool is_tied = std::ranges::any_of(group, [](const TableSync* sync) { return !sync->references.empty(); });
    if (is_tied || depends_on_transactions(catalog_.pipeline())) return Chunk::Uncommitted;
    const bool is_cleared = std::ranges::all_of(group, &TableSync::is_cleared_first);
    if (!is_cleared) return Chunk::Uncommitted;
    if (group.size() == 1 && TableCopy::can_resume(*snapshot_, *group.front())) return Chunk::Resumable;
    const auto is_part_copied = [](const TableSync* sync) { return sync->copied.has_value(); };
    return std::ranges::any_of(group, is_part_copied) ? Chunk::Uncommitted : Chunk::Restartable;
}

void FirstLoad::begin_group(const StreamPosition& place) {
    const Group& group = groups_.front();
    std::vector<Loader::Table> tables;
    for (TableSync* sync : group.syncs) {
        TableCopy& copy = copies_.emplace_back(*snapshot_, catalog_, limits_, *sync, place.origin + sync->state.salt);
        if (group.chunk == Chunk::Resumable || sync->copied) copy.go_by_key();
        tables.push_back({&copy, sync->is_cleared_first, sync->copied ? sync->state.progress.rows : 0});
    }
    loader_.emplace(std::move(tables), place.origin + group.syncs.front()->state.salt);
}

bool FirstLoad::copy(Transactions& stream, Batch& batch, bool shares) {
    if (!loader_) begin_group(stream.place());
    const std::size_t most_rows = shares ? sizer_.next() : std::numeric_limits<std::size_t>::max();
    for (TableCopy& copy : copies_) copy.set_most_rows(most_rows);
    const bool has_more = loader_->read(batch);
    unmarked_rows_ += batch.changes.size();
    if (!has_more) {
        end_group(stream, batch);
        return true;
    }
    const Group& group = groups_.front();
    if (group.chunk == Chunk::Uncommitted || batch.changes.empty()) return false;

    TableSync& current = *group.syncs[loader_->current()];
    const std::optional<KeyRange>& copied = copies_[loader_->current()].copied();
    current.state.progress = *batch.load;
    if (copied) current.state.last_key = planner_.cipher(current.rule).encrypt(*copied);
    for (TableSync* sync : group.syncs) {
        if (std::exchange(sync->state.load, TableState::Load::Begun) != TableState::Load::Begun || sync == &current)
            stream.tables().note(*sync);
    }
    // Until it has a key, even a table that has one would start again.
    stream.mark_chunk(batch, copied ? group.chunk : Chunk::Restartable, std::exchange(unmarked_rows_, 0));
    return false;
}

void FirstLoad::end_group(Transactions& stream, Batch& batch) {
    loader_.reset();
    copies_.clear();
    for (TableSync* sync : groups_.front().syncs) {
        sync->state = {TableState::Load::Done, sync->state.visibility, sync->state.resume};
        sync->is_paused = false;
        sync->copied.reset();
        TableIdentity identity = sync->identity.value();
        identity.must_reload = false;
        sync->set_identity(std::move(identity));
        stream.tables().note(*sync);
    }
    stream.mark_chunk(batch, Chunk::Last, std::exchange(unmarked_rows_, 0));
    groups_.pop_front();
    if (!groups_.empty()) return;
    snapshot_.reset();
    phase_ = Phase::Idle;
}

}  // namespace rh::postgres
