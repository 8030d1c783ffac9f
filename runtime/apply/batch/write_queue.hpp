#pragma once

#include <future>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "apply/batch/table_write_buffer.hpp"
#include "config/table_rule.hpp"

namespace rh {

class QueuedTable;

/// The writes to one target that have been taken to succeed, and are still to be made. For a server they go in rounds
/// on a thread of their own, while the exits are called for the next.
class WriteQueue {
public:
    explicit WriteQueue(Target& target) : target_(target), overlaps_(target.traits().is_server) {}
    ~WriteQueue() { discard(); }

    /// From now on tables queue their writes, with copies of the rows in `arena`.
    void start_taking(Arena& arena) { arena_ = &arena; }
    /// Whether it has taken all writes since it started. It stops by itself when a step needs the target's answer.
    bool stop_taking() { return std::exchange(arena_, nullptr) != nullptr; }
    [[nodiscard]] bool is_taking() const { return arena_ != nullptr; }

    /// While work that comes before the present change is still to be done, the target cannot be shown as it should be.
    void set_behind(bool is_behind) { is_behind_ = is_behind; }
    /// From now on it takes the writes of after exits, which in `row` mode come between those that it has made.
    void start_taking_late(Arena& arena) {
        is_behind_ = is_late_ = true;
        start_taking(arena);
    }
    /// Makes the target as it would be in `row` mode, and stops taking. Where it cannot, it throws a row fault.
    void catch_up();

    /// Makes all writes. False where any of them since the last `discard` has failed or missed its row.
    bool flush();
    /// Waits until the connection is free.
    void wait();
    void discard() noexcept;

private:
    friend class QueuedTable;

    void add(QueuedTable& table, Queued queued);
    [[nodiscard]] bool can_come_late(const QueuedTable& table) const;
    void enter_lane(QueuedTable& table);
    std::vector<Queued> take_round();
    void send_round();

    Target& target_;
    bool overlaps_;
    Arena* arena_ = nullptr;
    bool is_behind_ = false;
    bool is_late_ = false;
    bool has_sent_ = false;
    bool has_failed_ = false;
    /// The tables written since the last `discard`, unless a trigger or a second way into one ties them all together.
    std::set<std::string_view> written_;
    bool is_entangled_ = false;

    std::vector<QueuedTable*> lanes_;
    std::set<std::string_view> names_in_round_;
    std::vector<Queued> in_order_;  ///< To tables that are tied to others.
    bool keeps_all_in_order_ = false;
    std::size_t waiting_ = 0;
    std::future<bool> sent_;
};

/// A table whose writes wait in a queue while that is taking, and are else made at once.
class QueuedTable final : public TargetTable {
public:
    QueuedTable(WriteQueue& queue, std::unique_ptr<TargetTable> table, const Table& definition, const TableFacts& facts,
                ApplyMode mode);

    void insert(Row row) override;
    std::uint64_t update(Row match, Row values, Reach reach) override;
    std::uint64_t remove(Row match, Reach reach) override;
    void clear() override { caught_up().clear(); }
    bool find(Row match, MutableRow out, Arena& arena, RowLock lock) override {
        return caught_up().find(match, out, arena, lock);
    }
    std::uint64_t count(Row match) override { return caught_up().count(match); }
    void scan(Row match, const Page& page, const std::function<void(Row)>& take) override {
        caught_up().scan(match, page, take);
    }

private:
    friend class WriteQueue;

    TargetTable& caught_up();
    void enqueue(QueuedWrite::Verb verb, Row match, Row values, Reach reach);

    WriteQueue& queue_;
    std::unique_ptr<TargetTable> table_;
    std::string name_;  ///< In lower case.
    bool has_triggers_;
    bool inserts_as_set_;
    bool has_lane_;
    bool is_in_round_ = false;
    TableWriteBuffer lane_;
};

}  // namespace rh
