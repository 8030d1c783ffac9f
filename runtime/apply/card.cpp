#include "apply/card.hpp"

#include <fmt/core.h>

#include <utility>

#include "store/bookmarks.hpp"
#include "store/calls.hpp"
#include "store/stops.hpp"

namespace rh {
namespace {

/// The generation counts edits of the error table in its low half, and of the bookmarks in its high half.
constexpr std::uint64_t bookmark_edit = std::uint64_t{1} << 32;

}  // namespace

Card::Card(std::unique_ptr<Target> target, const MapConfig& map, const TargetConfig& config, Marks& marks,
           Summary& summary)
    : target_(std::move(target)),
      map_(map),
      config_(config),
      traits_(target_->traits()),
      marks_(marks),
      summary_(summary) {
    store::State::check_version(*target_);
}

void Card::set_up(bool is_nested) {
    is_nested_ = is_nested;
    target_->begin();
    is_open_ = true;
    store::State::create(*target_, map_.name);
    store::BookmarkTable::create(*target_);
    store::ErrorTable::create(*target_);
    if (is_nested) {
        store::CallTable::create(*target_);
    } else {
        store::StopTable::create(*target_);
    }
    state_.emplace(*target_, map_.name);
    errors_.emplace(*target_, map_.name);
    // Read before any bookmark is, so that a refresh in between is noticed.
    generation_ = state_->lock(RowLock::None);
}

void Card::begin() {
    if (is_spoilt_)
        fail(Fault::Fatal, code::target, fmt::format("the work of target {} has been rolled back", config_.name));
    target_->begin();
    is_open_ = true;
    const std::uint64_t generation = state_->lock(lock_);
    if (generation_ && *generation_ / bookmark_edit != generation / bookmark_edit) {
        fail(Fault::Passing, code::restart, "a refresh has moved the bookmarks");
    }
    if (held_keys_are_stale_ || generation_ != generation) load_held_keys();
    generation_ = generation;
}

void Card::commit() {
    enter();
    try {
        flush_puts();
        target_->commit();
    } catch (const Error&) {
        spoil();
        throw;
    }
    for (std::size_t table = 0; table < counts_.size(); ++table) summary_.tables[table].counts += counts_[table];
    for (Exit* exit : enlisted_) exit->on_commit();
    end_transaction();
}

void Card::rollback() noexcept {
    if (!is_open_) return;
    queue_.discard();
    target_->rollback();
    tell_of_rollback();
    if (ddl_made_ != ddl_committed_) ++ddl_undone_;
    held_keys_are_stale_ = true;
    end_transaction();
}

void Card::spoil() noexcept {
    rollback();
    is_spoilt_ = true;
}

void Card::end_transaction() noexcept {
    is_open_ = false;
    ++transactions_;
    ddl_committed_ = ddl_made_;
    savepoints_.clear();
    enlisted_.clear();
    puts_.clear();
    counts_.clear();
    remembered_counts_.clear();
}

void Card::set_savepoint(std::size_t level) {
    enter();
    target_->savepoint();
    savepoints_.push_back(
        {level, puts_.size(), open_errors_, ddl_made_, is_nested_ ? std::optional(counts_) : std::nullopt});
    if (!std::exchange(is_watched_, true)) marks_.watch(*this);
}

void Card::keep(std::size_t level) {
    const std::size_t outer = level - 1;
    const bool outer_is_covered = outer <= floor_ || (savepoints_.size() > 1 && savepoints_.end()[-2].level == outer);
    if (outer_is_covered) {
        target_->release();
        savepoints_.pop_back();
    } else {
        // Nothing was written between the two marks, so this savepoint serves the outer one as well.
        savepoints_.back().level = outer;
    }
}

void Card::undo(std::size_t level) {
    for (; has_savepoint(level); savepoints_.pop_back()) {
        const Savepoint& savepoint = savepoints_.back();
        target_->undo();
        if (savepoint.counts) counts_ = *savepoint.counts;
        puts_.resize(std::min(puts_.size(), savepoint.puts));
        if (savepoint.ddl_made != ddl_made_) ++ddl_undone_;
        if (savepoint.open_errors != open_errors_) load_held_keys();
    }
}

bool Card::stop_being_watched_if_idle() {
    is_watched_ = !savepoints_.empty();
    return !is_watched_;
}

void Card::prepare_for_ddl() {
    enter();
    protect();
    ++ddl_made_;
}

void Card::tell_of_rollback() noexcept {
    for (Exit* exit : enlisted_) exit->on_rollback();
}

void Card::put(Put put) {
    protect();
    puts_.push_back(std::move(put));
}

void Card::flush_puts() {
    write_puts(puts_);
    puts_.clear();
    for (Savepoint& savepoint : savepoints_) savepoint.puts = 0;
}

void Card::hold(const store::ErrorRow& row) {
    protect();
    errors_->add(row);
    held_keys_.add(row.claim);
    ++open_errors_;
}

void Card::announce_error_edits() {
    state_->set_generation(*generation_ + 1);
}

void Card::announce_new_bookmarks() {
    state_->set_generation(*generation_ += bookmark_edit);
}

void Card::read_held_keys_again() {
    held_keys_are_stale_ = true;
    if (is_open_) load_held_keys();
}

void Card::load_held_keys() {
    held_keys_are_stale_ = false;
    held_keys_ = {};
    open_errors_ = 0;
    // Whoever edits the error table walks it for itself, and would otherwise read all of it at every turn.
    if (edits_errors_) return;
    // Added in one go, their places are fetched from memory side by side.
    std::vector<store::Claim> claims;
    errors().scan_claims([&](const store::Claim& claim) { claims.push_back(claim); });
    held_keys_ = HeldKeys(claims);
    open_errors_ = claims.size();
}

}  // namespace rh
