#pragma once

#include <future>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "apply/batch/table_write_buffer.hpp"

namespace rh {

/// The writes to one target that have been taken to succeed, and are still to be made. For a server each flush runs on
/// a thread of its own, while the exits are called for the next.
class WriteQueue {
public:
    /// Where the target stands against `row` mode, once the queue is flushed.
    enum class Order {
        InStep,
        Behind,  ///< After exits of earlier changes are still to be called.
        Late,    ///< It takes the writes of after exits, and later changes have been written already.
    };

    explicit WriteQueue(Target& target) : target_(target), overlaps_(target.traits().is_server) {}
    ~WriteQueue() { discard(); }

    /// From now on writes are queued, with copies of their rows in `arena`.
    void start_taking(Arena& arena, Order order) {
        arena_ = &arena;
        order_ = order;
    }
    /// False where a step has needed the target's answer since it started.
    bool stop_taking() { return std::exchange(arena_, nullptr) != nullptr && !is_out_of_step_; }
    [[nodiscard]] bool is_taking() const { return arena_ != nullptr; }
    void add(TableWriteBuffer& table, const QueuedWrite& write);

    /// Makes the target as it would be in `row` mode, and stops taking. False where it cannot.
    [[nodiscard]] bool catch_up();
    /// The target cannot be made as it would be in `row` mode, so all since the last `discard` must be done again.
    [[nodiscard]] bool is_out_of_step() const { return is_out_of_step_; }

    /// Makes all writes. False where any of them since the last `discard` has failed or missed its row.
    bool flush();
    /// Waits until the connection is free.
    void wait();
    void discard() noexcept;

private:
    void enlist(TableWriteBuffer& table);
    std::vector<BufferedWrite> take_pending();
    void start_flush();

    Target& target_;
    bool overlaps_;
    Arena* arena_ = nullptr;
    Order order_ = Order::InStep;

    /// Since the last `discard`.
    bool is_out_of_step_ = false;
    bool has_sent_ = false;
    bool has_failed_ = false;
    std::set<std::string_view> written_;
    bool is_entangled_ = false;  ///< A trigger, or a second way into one table, ties them all together.

    /// Since the last flush.
    std::vector<TableWriteBuffer*> tables_;
    std::set<std::string_view> names_;
    std::vector<BufferedWrite> in_order_;  ///< To tables that are tied to others.
    bool keeps_all_in_order_ = false;
    std::size_t pending_ = 0;
    std::future<bool> sent_;
};

}  // namespace rh
