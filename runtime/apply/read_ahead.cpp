#include "apply/read_ahead.hpp"

namespace rh {
namespace {

/// Enough to keep reading through a commit. More would only push what has been read out of the cache.
constexpr std::size_t most_batches = 32;
/// As many as a chunk holds on to: fresh memory is slow to fault in.
constexpr std::size_t most_spare_batches = 112;
constexpr std::size_t batches_kept_when_dry = 8;
constexpr std::size_t wide = 4;

}  // namespace

ReadAhead::ReadAhead(std::function<Source::State(Batch&)> read, std::uint64_t read_ahead)
    : read_(std::move(read)), read_ahead_(read_ahead), thread_([this] { run(); }) {}

ReadAhead::~ReadAhead() {
    {
        const std::lock_guard lock(mutex_);
        is_closing_ = true;
    }
    has_room_.notify_one();
    thread_.join();
}

std::optional<ReadAhead::Item> ReadAhead::next(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    if (!has_item_.wait_until(lock, deadline, [&] { return !items_.empty(); })) return std::nullopt;
    Item item = std::move(items_.front());
    items_.pop_front();
    queued_bytes_ -= item.batch->bytes();
    lock.unlock();
    has_room_.notify_one();
    return item;
}

bool ReadAhead::has_trickle() {
    const std::lock_guard lock(mutex_);
    if (items_.empty() || items_.front().state != Source::State::Dry) return false;
    const std::vector<Change>& changes = items_.front().batch->changes;
    return !changes.empty() && changes.front().delivery == Delivery::Streamed;
}

void ReadAhead::recycle(std::unique_ptr<Batch> batch) {
    const std::lock_guard lock(mutex_);
    if (spare_.size() * widening_ < most_spare_batches) spare_.push_back(std::move(batch));
}

void ReadAhead::widen() {
    const std::lock_guard lock(mutex_);
    widening_ = wide;
}

void ReadAhead::run() {
    for (bool goes_on = true; goes_on;) {
        Item item;
        std::size_t room = 0;
        {
            std::unique_lock lock(mutex_);
            has_room_.wait(lock, [&] {
                return is_closing_ || items_.empty() ||
                       (items_.size() * widening_ < most_batches && queued_bytes_ < read_ahead_);
            });
            if (is_closing_) return;
            room = widening_ * Batch::usual_bytes;
            if (!spare_.empty()) {
                item.batch = std::move(spare_.back());
                spare_.pop_back();
            }
        }
        if (!item.batch) item.batch = std::make_unique<Batch>();
        item.batch->clear();
        item.batch->room = room;
        try {
            item.state = read_(*item.batch);
        } catch (...) {
            item.failure = std::current_exception();
        }
        goes_on = !item.failure && item.state != Source::State::End;
        {
            const std::lock_guard lock(mutex_);
            queued_bytes_ += item.batch->bytes();
            if (item.state == Source::State::Dry && spare_.size() * widening_ > batches_kept_when_dry)
                spare_.pop_back();
            items_.push_back(std::move(item));
        }
        has_item_.notify_one();
    }
}

}  // namespace rh
