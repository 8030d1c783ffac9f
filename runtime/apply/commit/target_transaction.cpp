#include "apply/commit/target_transaction.hpp"

#include <fmt/core.h>

#include <utility>

#include "state/bookmarks.hpp"
#include "state/calls.hpp"
#include "state/stops.hpp"

namespace rh {
namespace {

/// The generation counts edits of the error table in its low half, and of the bookmarks in its high half.
constexpr std::uint64_t bookmark_edit = std::uint64_t{1} << 32;

}  // namespace

TargetTransaction::TargetTransaction(std::unique_ptr<Target> connection, const PipelineConfig& pipeline,
                                     const TargetConfig& config, SavepointStack& savepoints, Summary& summary)
    : connection_(std::move(connection)),
      pipeline_(pipeline),
      config_(config),
      traits_(connection_->traits()),
      savepoints_(savepoints),
      summary_(summary) {
    state::State::check_version(*connection_);
}

void TargetTransaction::set_up(bool is_nested) {
    is_nested_ = is_nested;
    connection_->begin();
    is_open_ = true;
    state::State::create(*connection_, pipeline_.name);
    state::BookmarkTable::create(*connection_);
    state::ErrorTable::create(*connection_);
    if (is_nested) {
        state::CallTable::create(*connection_);
    } else {
        state::StopTable::create(*connection_);
    }
    state_.emplace(*connection_, pipeline_.name);
    errors_.emplace(*connection_, pipeline_.name);
    // Read before any bookmark is, so that a refresh in between is noticed.
    generation_ = state_->lock(RowLock::None);
}

void TargetTransaction::begin() {
    if (is_aborted_)
        fail(Fault::Fatal, code::target, fmt::format("the work of target {} has been rolled back", config_.name));
    connection_->begin();
    is_open_ = true;
    const std::uint64_t generation = state_->lock(lock_);
    if (generation_ && *generation_ / bookmark_edit != generation / bookmark_edit) {
        fail(Fault::Transient, code::restart, "a refresh has moved the bookmarks");
    }
    if (held_keys_are_stale_ || generation_ != generation) load_held_keys();
    generation_ = generation;
}

void TargetTransaction::commit() {
    ensure_begun();
    try {
        flush_puts();
        connection_->commit();
    } catch (const Error&) {
        abort();
        throw;
    }
    for (std::size_t table = 0; table < counts_.size(); ++table) summary_.tables[table].counts += counts_[table];
    for (Exit* exit : enlisted_) exit->on_commit();
    end_transaction();
}

void TargetTransaction::rollback() noexcept {
    if (!is_open_) return;
    queue_.discard();
    connection_->rollback();
    tell_of_rollback();
    if (ddl_made_ != ddl_committed_) ++ddl_undone_;
    held_keys_are_stale_ = true;
    end_transaction();
}

void TargetTransaction::abort() noexcept {
    rollback();
    is_aborted_ = true;
}

void TargetTransaction::end_transaction() noexcept {
    is_open_ = false;
    ++transactions_;
    ddl_committed_ = ddl_made_;
    set_.clear();
    enlisted_.clear();
    puts_.clear();
    counts_.clear();
    remembered_counts_.clear();
}

void TargetTransaction::set_savepoint(std::size_t level) {
    ensure_begun();
    connection_->savepoint();
    set_.push_back({level, puts_.size(), open_errors_, ddl_made_, is_nested_ ? std::optional(counts_) : std::nullopt});
    if (!std::exchange(is_watched_, true)) savepoints_.watch(*this);
}

void TargetTransaction::keep(std::size_t level) {
    const std::size_t outer = level - 1;
    const bool outer_is_covered = outer <= floor_ || (set_.size() > 1 && set_.end()[-2].level == outer);
    if (outer_is_covered) {
        connection_->release();
        set_.pop_back();
    } else {
        // Nothing was written between the two savepoints, so this savepoint serves the outer one as well.
        set_.back().level = outer;
    }
}

void TargetTransaction::undo(std::size_t level) {
    for (; has_savepoint(level); set_.pop_back()) {
        const SqlSavepoint& savepoint = set_.back();
        connection_->undo();
        if (savepoint.counts) counts_ = *savepoint.counts;
        puts_.resize(std::min(puts_.size(), savepoint.puts));
        if (savepoint.ddl_made != ddl_made_) ++ddl_undone_;
        if (savepoint.open_errors != open_errors_) load_held_keys();
    }
}

bool TargetTransaction::stop_being_watched_if_idle() {
    is_watched_ = !set_.empty();
    return !is_watched_;
}

void TargetTransaction::prepare_for_ddl() {
    ensure_begun();
    ensure_savepoint();
    ++ddl_made_;
}

void TargetTransaction::tell_of_rollback() noexcept {
    for (Exit* exit : enlisted_) exit->on_rollback();
}

void TargetTransaction::put(Put put) {
    ensure_savepoint();
    puts_.push_back(std::move(put));
}

void TargetTransaction::flush_puts() {
    write_puts(puts_);
    puts_.clear();
    for (SqlSavepoint& savepoint : set_) savepoint.puts = 0;
}

void TargetTransaction::hold(const state::ErrorRow& row) {
    ensure_savepoint();
    errors_->add(row);
    held_keys_.add(row.held_key);
    ++open_errors_;
}

void TargetTransaction::publish_error_edits() {
    state_->set_generation(*generation_ + 1);
}

void TargetTransaction::publish_new_bookmarks() {
    state_->set_generation(*generation_ += bookmark_edit);
}

void TargetTransaction::read_held_keys_again() {
    held_keys_are_stale_ = true;
    if (is_open_) load_held_keys();
}

void TargetTransaction::load_held_keys() {
    held_keys_are_stale_ = false;
    held_keys_ = {};
    open_errors_ = 0;
    // Whoever edits the error table walks it for itself, and would otherwise read all of it at every turn.
    if (edits_errors_) return;
    // Added in one go, their places are fetched from memory side by side.
    std::vector<state::HeldKey> keys;
    errors().scan_held_keys([&](const state::HeldKey& held_key) { keys.push_back(held_key); });
    held_keys_ = HeldKeys(keys);
    open_errors_ = keys.size();
}

}  // namespace rh
