#include "apply/chunk.hpp"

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

Chunk::Added Chunk::add(const Numbered& numbered, Route& route, std::optional<Failure>& failure) {
    if (!mark_) {
        mark_.emplace(applier_.marks());
        for (const std::unique_ptr<Card>& card : applier_.deck()) card->remember_counts();
    }
    Card& card = *applier_.deck()[route.entry().into];
    WriteQueue& queue = card.queue();
    if (card.traits().is_server) {
        most_bytes_ = most_bytes_for_server;
    } else if (numbered.change->operation != Operation::Insert) {
        most_bytes_ = std::max(most_bytes_, most_bytes_for_updates);
    } else if (!changes_.empty() && changes_.back().change->table != numbered.change->table) {
        most_bytes_ = std::max(most_bytes_, most_bytes_for_several_tables);
    }
    card.protect();
    queue.set_behind(!after_calls_.empty());
    queue.start_taking(arena_);
    try {
        route.apply_queued(*numbered.change, arena_, after_calls_);
    } catch (const Error& error) {
        if (error.failure().fault != Fault::Row)
            applier_.throw_with_place(error.failure(), applier_.place_of(*numbered.change, route.culprit()));
        failure = error.failure();
    }
    const bool was_all_queued = queue.stop_taking();
    if (!was_all_queued) route.stop_queueing();
    if (failure && route.culprit() && !route.has_left_work() && after_calls_.empty()) return Added::Failed;
    changes_.push_back(numbered);
    is_spoilt_ = failure.has_value();
    if (is_spoilt_) return Added::Spoilt;
    return was_all_queued ? Added::Queued : Added::Last;
}

bool Chunk::is_full_with(std::size_t batch_bytes) {
    batch_bytes_ += batch_bytes;
    return batch_bytes_ + arena_.size() >= most_bytes_;
}

std::vector<Numbered> Chunk::close() {
    std::vector<Numbered> again;
    if (!is_spoilt_ && finish_work()) {
        mark_->keep();
        last_rest_ -= std::min(last_rest_, changes_.size());
    } else {
        for (const std::unique_ptr<Card>& card : applier_.deck()) card->queue().wait();
        mark_->undo();
        for (const std::unique_ptr<Card>& card : applier_.deck()) {
            card->restore_counts();
            card->tell_of_rollback();
        }
        applier_.drop_previews();
        rest_ = last_rest_ = std::min(2 * std::max(last_rest_, changes_.size()), longest_rest);
        again.swap(changes_);
    }
    clear();
    return again;
}

bool Chunk::finish_work() {
    const auto flush_all = [&] {
        return std::all_of(applier_.deck().begin(), applier_.deck().end(),
                           [](const std::unique_ptr<Card>& card) { return card->queue().flush(); });
    };
    if (!flush_all()) return false;
    for (const Route::AfterCall& call : after_calls_) {
        WriteQueue& queue = applier_.deck()[call.route->entry().into]->queue();
        // The target has later changes in it already, which an exit's SQL must not see.
        queue.start_taking_late(arena_);
        try {
            call.route->call_after(call, arena_);
        } catch (const Error& error) {
            if (error.failure().fault != Fault::Row) throw;
            if (!queue.is_taking()) call.route->stop_queueing();
            return false;
        }
        queue.stop_taking();
    }
    return after_calls_.empty() || flush_all();
}

void Chunk::discard() noexcept {
    if (mark_) clear();
}

/// A mark that has been neither kept nor undone spoils the cards that wrote under it.
void Chunk::clear() noexcept {
    for (const std::unique_ptr<Card>& card : applier_.deck()) card->queue().discard();
    mark_.reset();
    arena_.clear();
    changes_.clear();
    after_calls_.clear();
    is_spoilt_ = false;
    batch_bytes_ = most_bytes_ = 0;
}

}  // namespace rh
