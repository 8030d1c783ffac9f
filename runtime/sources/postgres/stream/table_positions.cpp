#include "sources/postgres/stream/table_positions.hpp"

#include <algorithm>
#include <utility>

namespace rh::postgres {
namespace {

void add_once(std::vector<TableSync*>& syncs, TableSync& sync) {
    if (std::find(syncs.begin(), syncs.end(), &sync) == syncs.end()) syncs.push_back(&sync);
}

}  // namespace

void TablePositions::note(TableSync& sync) {
    adopt(sync);
    add_once(unsaved_, sync);
}

void TablePositions::adopt(TableSync& sync) {
    if (sync.state.resume) {
        apart_.insert(&sync);
    } else {
        apart_.erase(&sync);
    }
}

void TablePositions::pause(TableSync& sync, const StreamPosition& place) {
    sync.is_paused = true;
    sync.state.resume = place;
    note(sync);
}

bool TablePositions::takes(TableSync& sync, const pgoutput::Begin& transaction) {
    const std::optional<StreamPosition>& resume = sync.state.resume;
    if (transaction.commit < resume.value_or(front_).position) return false;
    if (sync.state.visibility.includes(transaction.commit, transaction.xid)) return false;
    sync.has_missed = sync.has_missed || sync.is_paused;
    if (sync.has_missed) return false;
    if (resume) add_once(touched_, sync);
    return true;
}

bool TablePositions::reach(const StreamPosition& place) {
    reached_ = place.position;
    if (place.position >= front_.position) front_ = place;
    for (TableSync* sync : std::exchange(touched_, {})) {
        sync->state.resume = place;
        note(*sync);
    }
    std::erase_if(apart_, [&](TableSync* sync) {
        if (!sync->is_behind() || sync->has_missed || !is_at_front()) return false;
        sync->state.resume.reset();
        add_once(unsaved_, *sync);
        return true;
    });
    return !unsaved_.empty();
}

Boundary& TablePositions::mark(Batch& batch) {
    for (const TableSync* sync : std::exchange(unsaved_, {})) add_boundary(batch, sync->bookmark()).has_sequel = true;
    Lsn needed = front_.position;
    for (const TableSync* sync : apart_) needed = std::min(needed, sync->state.resume->position);
    return batch.boundaries.emplace_back(Boundary{.end = static_cast<std::uint32_t>(batch.changes.size()),
                                                  .is_commit_mark = true,
                                                  .bookmark = front_.bookmark(needed, batch.arena)});
}

bool TablePositions::is_level() const {
    return is_at_front() && std::ranges::none_of(apart_, &TableSync::is_behind);
}

bool TablePositions::needs_rewind() const {
    return std::ranges::any_of(apart_, [](const TableSync* sync) { return sync->is_behind() && sync->has_missed; });
}

StreamPosition TablePositions::rewind() {
    StreamPosition start = front_;
    for (TableSync* sync : apart_) {
        if (!sync->is_behind()) continue;
        sync->has_missed = false;
        if (sync->state.resume->position >= start.position) continue;
        start.position = sync->state.resume->position;
        start.sequence = sync->state.resume->sequence;
    }
    reached_ = start.position;
    return start;
}

}  // namespace rh::postgres
