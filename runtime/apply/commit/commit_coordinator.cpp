// How the targets of a burst commit and fail, by their scope and `on_failure`.

#include <algorithm>
#include <utility>

#include "apply/commit/burst_runner.hpp"

namespace rh {
namespace {

/// After any other failure the target may have lost its transaction, and a bookmark must not be saved without it.
bool leaves_target_sound(const Failure& failure) {
    if (failure.fault == Fault::Row || failure.fault == Fault::Usage) return true;
    const std::string_view own_codes[] = {code::new_column, code::no_types, code::limit, code::parse, code::source};
    return std::find(std::begin(own_codes), std::end(own_codes), failure.code) != std::end(own_codes);
}

}  // namespace

void BurstRunner::commit_targets(bool ends_input) {
    // The input was cut short, and the record that says so went to a target that had been closed.
    if (failure_ && is_in_transaction_) throw Error(*failure_);
    const auto is_due = [&](const TargetTransaction& target) {
        return !target.is_closed() && !commit_hooks_.defers(target) &&
               (target.config().scope != Scope::Map || ends_input) && (has_work_ || target.is_open());
    };
    const auto commit_all = [&](Scope scope) {
        for (std::size_t index = 0; index < targets_.size(); ++index) {
            if (targets_[index]->config().scope == scope && is_due(*targets_[index])) commit(index);
        }
    };
    const bool any_is_due =
        std::any_of(targets_.begin(), targets_.end(), [&](const auto& target) { return is_due(*target); });
    // A burst of nothing but heartbeats moves the bookmark, and is not worth telling of.
    const bool is_checkpoint = any_is_due && reads_.read > 0;
    if (is_checkpoint) notify_events_.notifier().checkpoint_begin(notify_events_.record(reads_.read));

    commit_all(Scope::Card);
    // All that can still fail is done for each of the other targets before the first of them commits.
    for (std::size_t index = 0; index < targets_.size(); ++index) {
        TargetTransaction& target = *targets_[index];
        if (is_due(target) || (!target.is_closed() && commit_hooks_.defers(target))) progress_.save(index);
    }
    for (const std::unique_ptr<TargetTransaction>& target : targets_) {
        if (!target->is_closed()) target->flush_puts();
    }
    commit_all(Scope::Burst);
    commit_all(Scope::Map);

    // The nest takes this back if the deferred commit does not come.
    if (!any_is_due && commit_hooks_.defers(*targets_.front())) applier_.summary().reads += std::exchange(reads_, {});
    if (any_is_due) commit_hooks_.after_commit();
    if (!is_checkpoint) return;
    ++applier_.summary().bursts;
    notify_events_.after_checkpoint();
}

void BurstRunner::commit(std::size_t index) {
    TargetTransaction& target = *targets_[index];
    Summary& summary = applier_.summary();
    progress_.save(index);
    if (target.is_open() || target.is_aborted()) {
        commit_hooks_.before_commit();
        if (const Bookmark* saved = progress_.last_saved(index); saved != nullptr && target.traits().is_server) {
            notify_events_.doubt = {index, *saved, reads_};
            for (std::size_t table = 0; table < summary.tables.size(); ++table)
                notify_events_.doubt->counts.push_back(target.counts(table));
        }
        target.commit();
        notify_events_.doubt.reset();
    }
    summary.reads += std::exchange(reads_, {});
    memory_.uncommitted_skips = 0;
}

void BurstRunner::acknowledge(bool ends_input) {
    const bool all_have_committed =
        std::none_of(targets_.begin(), targets_.end(), [&](const std::unique_ptr<TargetTransaction>& target) {
            return target->config().scope == Scope::Map && !ends_input;
        });
    if (!committed_ || !all_have_committed) return;
    for (const auto& [part, bookmark] : std::exchange(unacknowledged_, {})) {
        if (!ends_input || part != latest_->part) committed_(bookmark, false);
    }
    // The last burst may have been full, and so have committed before the input was known to end.
    if (ends_input && latest_) committed_(*std::exchange(latest_, std::nullopt), true);
    if (progress_.last_saved(0) != nullptr) commit_hooks_.after_checkpoint();
}

void BurstRunner::fail_with(const Error& error) {
    if (!has_acted_on_failure_) close_targets(error, std::nullopt);
    throw Error(*failure_);
}

/// A target with `scope: card` that is listed before the one at fault goes on to the end of the burst.
void BurstRunner::close_targets(const Error& error, std::optional<std::size_t> at_target) {
    const bool is_sound = leaves_target_sound(error.failure());
    if (!failure_) failure_ = error;
    applier_.drop_previews();
    keep_last_bookmark();

    std::vector<std::size_t> closing;
    bool any_goes_on = false;
    for (std::size_t index = 0; index < targets_.size(); ++index) {
        TargetTransaction& target = *targets_[index];
        if (target.is_closed()) continue;
        if (!is_sound && at_target.value_or(index) == index) target.abort();
        if (at_target && index < *at_target && target.config().scope == Scope::Card && !target.is_aborted()) {
            any_goes_on = true;
        } else {
            closing.push_back(index);
        }
    }
    try {
        if (!any_goes_on) dispatcher_.abandon_transaction();
        for (const std::size_t index : closing) act_on_failure(index);
    } catch (const Error&) {
        // The first failure is the one to report, and a rollback loses nothing.
        for (const std::unique_ptr<TargetTransaction>& target : targets_) target->abort();
        any_goes_on = false;
    }
    if (any_goes_on) return;
    has_acted_on_failure_ = true;
    commit_hooks_.after_failure(is_sound);
}

void BurstRunner::act_on_failure(std::size_t index) {
    TargetTransaction& target = *targets_[index];
    if (target.config().commit_on_failure && !target.is_aborted()) {
        dispatcher_.abandon_transaction(target);
        if (commit_hooks_.defers(target)) {
            progress_.save(index);
        } else {
            commit(index);
        }
    } else if (!commit_hooks_.defers(target)) {
        target.rollback();
    }
    target.set_closed(true);
}

}  // namespace rh
