#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "apply/batch/write_queue.hpp"
#include "apply/commit/puts.hpp"
#include "apply/commit/savepoints.hpp"
#include "apply/errors/held_keys.hpp"
#include "apply/report/summary.hpp"
#include "ports/exit.hpp"
#include "state/state.hpp"

namespace rh {

/// One target of a map: its transaction, and all that commits or rolls back with it.
class TargetTransaction {
public:
    TargetTransaction(std::unique_ptr<Target> connection, const PipelineConfig& pipeline, const TargetConfig& config,
                      SavepointStack& savepoints, Summary& summary);
    ~TargetTransaction() {
        queue_.discard();
        connection_->rollback();
    }

    [[nodiscard]] const TargetConfig& config() const { return config_; }
    Target& connection() {
        queue_.wait();
        return *connection_;
    }
    WriteQueue& queue() { return queue_; }
    [[nodiscard]] const TargetTraits& traits() const { return traits_; }

    /// Creates the runtime's own tables, in a transaction that it leaves open.
    void set_up(bool is_nested);

    /// Opens the transaction if it is not open, and takes the write lock.
    void ensure_begun() {
        if (!is_open_) begin();
    }
    /// From now on no other runtime writes for this subscription while a transaction is open.
    void lock_exclusively() { lock_ = RowLock::Exclusive; }
    [[nodiscard]] bool is_open() const { return is_open_; }
    void commit();
    void rollback() noexcept;
    /// Rolls back and refuses to go on: work that others count on has been lost, or the connection is in doubt.
    void abort() noexcept;
    [[nodiscard]] bool is_aborted() const { return is_aborted_; }

    /// A target is closed for the rest of a burst that has failed, while those with `scope: card` finish it.
    void set_closed(bool closed) { is_closed_ = closed; }
    [[nodiscard]] bool is_closed() const { return is_closed_; }

    /// Must come before a write, so that the savepoints up to `level` can take it back.
    void ensure_savepoint(std::size_t level) {
        if (level > floor_ && (set_.empty() || set_.back().level < level)) set_savepoint(level);
    }
    void ensure_savepoint() { ensure_savepoint(savepoints_.depth()); }
    /// The savepoints that are open now will not take back what it writes from here on.
    void ignore_open_savepoints() { floor_ = savepoints_.depth(); }
    [[nodiscard]] bool has_savepoint(std::size_t level) const { return !set_.empty() && set_.back().level >= level; }
    void keep(std::size_t level);
    void undo(std::size_t level);
    bool stop_being_watched_if_idle();

    /// Must come before a table is created or altered.
    void prepare_for_ddl();
    /// Goes up whenever that has been undone, so that what was known of the tables is looked up again.
    [[nodiscard]] std::uint64_t ddl_undone() const { return ddl_undone_; }
    /// Goes up at every change of tables, made or undone.
    [[nodiscard]] std::uint64_t tables_version() const { return ddl_made_ + ddl_undone_; }

    /// The exit is told how the open transaction ends.
    void enlist(Exit& exit) { enlisted_.push_back(&exit); }
    [[nodiscard]] std::uint64_t transaction_number() const { return transactions_; }
    void tell_of_rollback() noexcept;

    void put(Put put);
    void flush_puts();

    /// The uncommitted counts of a table of the summary.
    Counts& counts(std::size_t table) {
        if (table >= counts_.size()) counts_.resize(table + 1);
        return counts_[table];
    }
    void remember_counts() { remembered_counts_ = counts_; }
    void restore_counts() { counts_ = remembered_counts_; }

    state::ErrorTable& errors() {
        queue_.wait();
        return *errors_;
    }
    [[nodiscard]] const HeldKeys& held_keys() const { return held_keys_; }
    [[nodiscard]] std::uint64_t open_errors() const { return open_errors_; }
    void hold(const state::ErrorRow& row);
    /// For a replay or a discard: it locks exclusively, and keeps no held keys.
    void begin_editing_errors() {
        lock_exclusively();
        edits_errors_ = true;
    }
    /// Makes every runtime read the held keys again.
    void publish_error_edits();
    /// Makes a runtime that is streaming start again from the bookmarks.
    void publish_new_bookmarks();
    void read_held_keys_again();

private:
    struct SqlSavepoint {
        std::size_t level = 0;
        std::size_t puts = 0;
        std::uint64_t open_errors = 0;
        std::uint64_t ddl_made = 0;
        std::optional<std::vector<Counts>> counts;  ///< Only in a nested map, whose changes a caller can undo.
    };

    void begin();
    void set_savepoint(std::size_t level);
    void load_held_keys();
    void end_transaction() noexcept;

    std::unique_ptr<Target> connection_;
    const PipelineConfig& pipeline_;
    const TargetConfig& config_;
    TargetTraits traits_;
    SavepointStack& savepoints_;
    Summary& summary_;
    WriteQueue queue_{*connection_};

    bool is_nested_ = false;
    bool is_open_ = false;
    bool is_aborted_ = false;
    bool is_closed_ = false;
    RowLock lock_ = RowLock::Shared;
    std::uint64_t transactions_ = 0;
    std::vector<SqlSavepoint> set_;
    std::size_t floor_ = 0;
    bool is_watched_ = false;

    std::uint64_t ddl_made_ = 0;
    std::uint64_t ddl_committed_ = 0;
    std::uint64_t ddl_undone_ = 0;
    std::vector<Exit*> enlisted_;
    std::vector<Put> puts_;
    std::vector<Counts> counts_;
    std::vector<Counts> remembered_counts_;

    std::optional<state::State> state_;
    std::optional<state::ErrorTable> errors_;
    std::optional<std::uint64_t> generation_;
    bool held_keys_are_stale_ = true;
    bool edits_errors_ = false;
    HeldKeys held_keys_;
    std::uint64_t open_errors_ = 0;
};

}  // namespace rh
