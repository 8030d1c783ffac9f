#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "apply/runtime.hpp"
#include "ports/source.hpp"

namespace rh {

/// Reads and decodes on a thread of its own, a bounded number of bytes ahead of the one that applies.
class ReadAhead {
public:
    struct Item {
        std::unique_ptr<Batch> batch;
        Source::State state = Source::State::More;
        std::exception_ptr failure;  ///< Comes after the batch's changes.
    };

    /// `read` fills an empty batch, and returns soon also when nothing comes.
    ReadAhead(std::function<Source::State(Batch&)> read, std::uint64_t read_ahead);
    ~ReadAhead();

    /// Nothing where none has come by `deadline`.
    std::optional<Item> next(Clock::time_point deadline);
    /// Whether the next batch is there already, and is a few streamed changes after which the source ran dry again.
    [[nodiscard]] bool has_trickle();
    void recycle(std::unique_ptr<Batch> batch);
    /// Makes later batches larger, for tables that read the rows of a whole batch with one question.
    void widen();

private:
    void run();

    std::function<Source::State(Batch&)> read_;
    std::uint64_t read_ahead_;
    std::mutex mutex_;
    std::condition_variable has_item_;
    std::condition_variable has_room_;
    std::deque<Item> items_;
    std::uint64_t queued_bytes_ = 0;
    std::vector<std::unique_ptr<Batch>> spare_;
    std::size_t widening_ = 1;
    bool is_closing_ = false;
    std::thread thread_;
};

}  // namespace rh
