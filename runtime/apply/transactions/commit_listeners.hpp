#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "apply/transactions/doubts.hpp"
#include "state/trail/receipts.hpp"

namespace rh {

class Listener;
class TableListeners;

/// What lets exits know exactly what one target has committed.
///
/// An exit that gathers drops all that it has at `on_rollback`, although most rollbacks undo only a little.
///  1. Its calls are logged with the answers that they got, and leave the log when their work is undone.
///  2. It is told of a rollback when any call leaves the log.
///  3. If others stay, it is told so once more before the commit, and they are made again, with services that write
///     nothing. So a change costs one more call at most, however many fail, and no other exit or source takes part.
///
/// For three inserts, of which the exit fails the second, under `on_error: skip`:
///
///     exit:    1       2  on_rollback  3       on_rollback  1  3          on_commit
///     target:  INSERT     ROLLBACK TO  INSERT                     COMMIT
///
/// Messages lie in a second log, which is undone alike and read after the commit.
class CommitListeners {
public:
    struct Mark {
        std::uint64_t calls = 0;
        std::uint64_t messages = 0;
    };

    CommitListeners(Target& connection, const TargetConfig& config) : connection_(connection), config_(config) {}

    /// The table has a change in this transaction.
    void enlist(TableListeners& table);
    void add_call(const Listener& listener, Row record);
    /// An exit has been called, and the log will not show that.
    void note_unlogged_call() { has_unlogged_call_ = true; }
    void add_message(const Listener& listener, std::string_view message);

    [[nodiscard]] Mark mark() const { return {calls_.end(), messages_.end()}; }
    void take_back(Mark mark) noexcept {
        if (!listeners_.empty()) drop_from(mark);
    }
    /// Goes up whenever calls are taken back.
    [[nodiscard]] std::uint64_t drops() const { return drops_; }
    /// Makes one exit's calls again, from a place in the log on.
    void deliver_again(const Listener& listener, std::uint64_t from) const;

    /// Takes step 3, and calls `before_commit`. It does nothing a second time.
    void prepare() {
        if (!is_prepared_) prepare_exits();
    }
    /// Commits the connection. If the answer is lost, the exits are handed to the runtime's `Doubts`.
    void commit();
    void tell_of_commit() noexcept;
    void tell_of_rollback() noexcept;
    /// Removes the last receipt. The connection must be sound, and outside a transaction.
    void tidy_up() noexcept;

private:
    void drop_from(Mark mark) noexcept;
    void prepare_exits();
    [[nodiscard]] std::uint64_t gatherers_lives() const;
    void clear() noexcept;

    Target& connection_;
    const TargetConfig& config_;
    std::optional<state::Receipts> receipts_;

    /// Of the open transaction. The next two have the same order.
    std::vector<TableListeners*> tables_;
    std::vector<Listener*> listeners_;
    std::vector<Hearer> hearers_;
    UndoLog calls_;
    UndoLog messages_;
    std::uint64_t lives_ = 0;
    std::uint64_t drops_ = 0;
    bool has_unlogged_call_ = false;
    bool has_dropped_too_much_ = false;
    bool is_prepared_ = true;
};

}  // namespace rh
