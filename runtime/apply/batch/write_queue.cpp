#include "apply/batch/write_queue.hpp"

#include <algorithm>

#include "model/types/conform.hpp"
#include "support/error.hpp"

namespace rh {
namespace {

/// A server has nothing to do until a batch's first flush comes. Later ones are large, for more writes to coalesce.
constexpr std::size_t writes_in_first_flush = 8'192;
constexpr std::size_t writes_a_flush = 49'152;
/// Fewer go quicker down a pipeline than as a set.
constexpr std::ptrdiff_t least_set = 8;

bool join_one_set(const BufferedWrite& a, const BufferedWrite& b) {
    return a.can_join_set && b.can_join_set && a.write.table == b.write.table && a.write.verb == b.write.verb &&
           a.columns == b.columns && a.generation == b.generation;
}

bool write_all(Target& target, const std::vector<BufferedWrite>& pending) {
    std::vector<QueuedWrite> writes(pending.size());
    std::transform(pending.begin(), pending.end(), writes.begin(), [](const BufferedWrite& own) { return own.write; });
    const auto at = [&](auto place) { return writes.data() + (place - pending.begin()); };
    try {
        auto unwritten = pending.begin();
        for (auto first = pending.begin(); first != pending.end();) {
            const auto end = std::find_if_not(first + 1, pending.end(),
                                              [&](const BufferedWrite& next) { return join_one_set(*first, next); });
            if (end - first >= least_set) {
                if (unwritten != first && !target.write_in_order({at(unwritten), at(first)})) return false;
                if (!target.write_as_set({at(first), at(end)})) return false;
                unwritten = end;
            }
            first = end;
        }
        return unwritten == pending.end() || target.write_in_order({at(unwritten), at(pending.end())});
    } catch (const Error& error) {
        if (error.failure().fault != Fault::Row) throw;
        return false;
    }
}

}  // namespace

void WriteQueue::add(TableWriteBuffer& table, const QueuedWrite& write) {
    if (order_ == Order::Late && (is_entangled_ || !table.is_independent() || written_.contains(table.name()))) {
        is_out_of_step_ = true;
        return;
    }
    if (!table.is_enlisted && !keeps_all_in_order_) enlist(table);
    const MutableRow values = copy_row(write.values, *arena_);
    const QueuedWrite kept{write.table, write.verb, write.reach, copy_row(write.match, *arena_), values};
    if (table.is_independent() && !keeps_all_in_order_) {
        pending_ += table.add(table.describe(kept, values)) ? 1 : 0;
    } else {
        in_order_.push_back(table.describe(kept, values));
        ++pending_;
    }
    if (pending_ >= (overlaps_ && !has_sent_ ? writes_in_first_flush : writes_a_flush)) start_flush();
}

/// A trigger can look at any table, and two ways into one table must not pass each other.
void WriteQueue::enlist(TableWriteBuffer& table) {
    if (table.has_triggers() || !names_.insert(table.name()).second) {
        in_order_ = take_pending();
        pending_ = in_order_.size();
        keeps_all_in_order_ = true;
        is_entangled_ = is_entangled_ || order_ != Order::Late;
        return;
    }
    if (order_ != Order::Late) written_.insert(table.name());
    table.is_enlisted = true;
    tables_.push_back(&table);
}

std::vector<BufferedWrite> WriteQueue::take_pending() {
    std::vector<BufferedWrite> pending = std::exchange(in_order_, {});
    for (TableWriteBuffer* table : std::exchange(tables_, {})) {
        table->move_to(pending);
        table->is_enlisted = false;
    }
    names_.clear();
    pending_ = 0;
    keeps_all_in_order_ = false;
    return pending;
}

void WriteQueue::start_flush() {
    std::vector<BufferedWrite> pending = take_pending();
    wait();
    has_sent_ = true;
    if (has_failed_) return;
    if (overlaps_) {
        sent_ = std::async(std::launch::async, write_all, std::ref(target_), std::move(pending));
    } else {
        has_failed_ = !write_all(target_, pending);
    }
}

bool WriteQueue::catch_up() {
    if (std::exchange(arena_, nullptr) != nullptr && (order_ != Order::InStep || !flush())) is_out_of_step_ = true;
    return !is_out_of_step_;
}

bool WriteQueue::flush() {
    const std::vector<BufferedWrite> pending = take_pending();
    wait();
    has_failed_ = has_failed_ || !write_all(target_, pending);
    return !has_failed_;
}

void WriteQueue::wait() {
    if (sent_.valid() && !sent_.get()) has_failed_ = true;
}

void WriteQueue::discard() noexcept {
    // A fault of the connection shows again at its next use.
    if (sent_.valid()) std::exchange(sent_, {}).wait();
    take_pending();
    arena_ = nullptr;
    written_.clear();
    is_out_of_step_ = is_entangled_ = has_sent_ = has_failed_ = false;
}

}  // namespace rh
