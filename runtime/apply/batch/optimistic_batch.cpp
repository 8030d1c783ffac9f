#include "apply/batch/optimistic_batch.hpp"

#include <algorithm>
#include <utility>

namespace rh {
namespace {

/// Sets and merges pay more the larger they are where each is a round trip.
constexpr std::size_t most_bytes_for_server = std::size_t{48} << 20;
/// SQLite copies each page that is changed under a savepoint, so updates gain by sharing one. Inserts fill new pages,
/// and are best served at once, from the cache.
constexpr std::size_t most_bytes_for_updates = std::size_t{16} << 20;
/// Where inserts go to many tables in turn, each table needs several to be worth bringing into the cache.
constexpr std::size_t most_bytes_for_several_tables = std::size_t{8} << 20;
constexpr std::size_t longest_rest = 65'536;

}  // namespace

OptimisticBatch::Added OptimisticBatch::add(const Numbered& numbered, TableApplier& table,
                                            std::optional<Failure>& failure) {
    if (!savepoint_) {
        savepoint_.emplace(applier_.savepoints());
        for (const std::unique_ptr<TargetTransaction>& target : applier_.targets()) target->remember_counts();
    }
    TargetTransaction& target = *applier_.targets()[table.rule().into];
    WriteQueue& queue = target.queue();
    if (target.traits().is_server) {
        most_bytes_ = most_bytes_for_server;
    } else if (numbered.change->operation != Operation::Insert) {
        most_bytes_ = std::max(most_bytes_, most_bytes_for_updates);
    } else if (!changes_.empty() && changes_.back().change->table != numbered.change->table) {
        most_bytes_ = std::max(most_bytes_, most_bytes_for_several_tables);
    }
    target.ensure_savepoint();
    queue.set_behind(!after_calls_.empty());
    queue.start_taking(arena_);
    try {
        table.apply_queued(*numbered.change, arena_, after_calls_);
    } catch (const Error& error) {
        if (error.failure().fault != Fault::Row)
            applier_.throw_with_place(error.failure(), applier_.place_of(*numbered.change, table.failed_exit()));
        failure = error.failure();
    }
    const bool was_all_queued = queue.stop_taking();
    if (!was_all_queued) table.stop_queueing();
    if (failure && table.failed_exit() && !table.has_left_work() && after_calls_.empty()) return Added::Failed;
    changes_.push_back(numbered);
    is_aborted_ = failure.has_value();
    if (is_aborted_) return Added::Spoilt;
    return was_all_queued ? Added::Queued : Added::Last;
}

bool OptimisticBatch::is_full_with(std::size_t batch_bytes) {
    batch_bytes_ += batch_bytes;
    return batch_bytes_ + arena_.size() >= most_bytes_;
}

std::vector<Numbered> OptimisticBatch::close() {
    std::vector<Numbered> again;
    if (!is_aborted_ && finish_work()) {
        savepoint_->keep();
        last_rest_ -= std::min(last_rest_, changes_.size());
    } else {
        for (const std::unique_ptr<TargetTransaction>& target : applier_.targets()) target->queue().wait();
        savepoint_->undo();
        for (const std::unique_ptr<TargetTransaction>& target : applier_.targets()) {
            target->restore_counts();
            target->tell_of_rollback();
        }
        applier_.drop_previews();
        rest_ = last_rest_ = std::min(2 * std::max(last_rest_, changes_.size()), longest_rest);
        again.swap(changes_);
    }
    clear();
    return again;
}

bool OptimisticBatch::finish_work() {
    const auto flush_all = [&] {
        return std::all_of(applier_.targets().begin(), applier_.targets().end(),
                           [](const std::unique_ptr<TargetTransaction>& target) { return target->queue().flush(); });
    };
    if (!flush_all()) return false;
    for (const TableApplier::AfterCall& call : after_calls_) {
        WriteQueue& queue = applier_.targets()[call.table->rule().into]->queue();
        // The target has later changes in it already, which an exit's SQL must not see.
        queue.start_taking_late(arena_);
        try {
            call.table->call_after(call, arena_);
        } catch (const Error& error) {
            if (error.failure().fault != Fault::Row) throw;
            if (!queue.is_taking()) call.table->stop_queueing();
            return false;
        }
        queue.stop_taking();
    }
    return after_calls_.empty() || flush_all();
}

void OptimisticBatch::discard() noexcept {
    if (savepoint_) clear();
}

/// A savepoint that has been neither kept nor undone aborts the targets that wrote under it.
void OptimisticBatch::clear() noexcept {
    for (const std::unique_ptr<TargetTransaction>& target : applier_.targets()) target->queue().discard();
    savepoint_.reset();
    arena_.clear();
    changes_.clear();
    after_calls_.clear();
    is_aborted_ = false;
    batch_bytes_ = most_bytes_ = 0;
}

}  // namespace rh
