// How the cards of a burst commit and fail, by their scope and `on_failure`.

#include <algorithm>
#include <utility>

#include "apply/bursts.hpp"

namespace rh {
namespace {

/// After any other failure the target may have lost its transaction, and a bookmark must not be saved without it.
bool leaves_target_sound(const Failure& failure) {
    if (failure.fault == Fault::Row || failure.fault == Fault::Usage) return true;
    const std::string_view own_codes[] = {code::new_column, code::no_types, code::limit, code::parse, code::source};
    return std::find(std::begin(own_codes), std::end(own_codes), failure.code) != std::end(own_codes);
}

}  // namespace

void Bursts::commit_cards(bool ends_map) {
    // The input was cut short, and the record that says so went to a card that had been closed.
    if (failure_ && is_in_transaction_) throw Error(*failure_);
    const auto is_due = [&](const Card& card) {
        return !card.is_closed() && !surroundings_.defers(card) && (card.config().scope != Scope::Map || ends_map) &&
               (has_work_ || card.is_open());
    };
    const auto commit_all = [&](Scope scope) {
        for (std::size_t index = 0; index < deck_.size(); ++index) {
            if (deck_[index]->config().scope == scope && is_due(*deck_[index])) commit(index);
        }
    };
    const bool any_is_due = std::any_of(deck_.begin(), deck_.end(), [&](const auto& card) { return is_due(*card); });
    // A burst of nothing but heartbeats moves the bookmark, and is not worth telling of.
    const bool is_checkpoint = any_is_due && intake_.read > 0;
    if (is_checkpoint) announcer_.notifier().checkpoint_begin(announcer_.record(intake_.read));

    commit_all(Scope::Card);
    // All that can still fail is done for each of the other cards before the first of them commits.
    for (std::size_t index = 0; index < deck_.size(); ++index) {
        Card& card = *deck_[index];
        if (is_due(card) || (!card.is_closed() && surroundings_.defers(card))) progress_.save(index);
    }
    for (const std::unique_ptr<Card>& card : deck_) {
        if (!card->is_closed()) card->flush_puts();
    }
    commit_all(Scope::Burst);
    commit_all(Scope::Map);

    // The nest takes this back if the deferred commit does not come.
    if (!any_is_due && surroundings_.defers(*deck_.front())) applier_.summary().intake += std::exchange(intake_, {});
    if (any_is_due) surroundings_.after_commit();
    if (!is_checkpoint) return;
    ++applier_.summary().bursts;
    announcer_.after_checkpoint();
}

void Bursts::commit(std::size_t index) {
    Card& card = *deck_[index];
    Summary& summary = applier_.summary();
    progress_.save(index);
    if (card.is_open() || card.is_spoilt()) {
        surroundings_.before_commit();
        if (const Bookmark* saved = progress_.last_saved(index); saved != nullptr && card.traits().is_server) {
            announcer_.doubt = {index, *saved, intake_};
            for (std::size_t table = 0; table < summary.tables.size(); ++table)
                announcer_.doubt->counts.push_back(card.counts(table));
        }
        card.commit();
        announcer_.doubt.reset();
    }
    summary.intake += std::exchange(intake_, {});
    memory_.uncommitted_skips = 0;
}

void Bursts::acknowledge(bool ends_map) {
    const bool all_have_committed = std::none_of(deck_.begin(), deck_.end(), [&](const std::unique_ptr<Card>& card) {
        return card->config().scope == Scope::Map && !ends_map;
    });
    if (!committed_ || !all_have_committed) return;
    for (const auto& [part, bookmark] : std::exchange(unacknowledged_, {})) {
        if (!ends_map || part != latest_->part) committed_(bookmark, false);
    }
    // The last burst may have been full, and so have committed before the input was known to end.
    if (ends_map && latest_) committed_(*std::exchange(latest_, std::nullopt), true);
    if (progress_.last_saved(0) != nullptr) surroundings_.after_passing();
}

void Bursts::fail_with(const Error& error) {
    if (!has_acted_on_failure_) close_cards(error, std::nullopt);
    throw Error(*failure_);
}

/// A card with `scope: card` that is listed before the one at fault goes on to the end of the burst.
void Bursts::close_cards(const Error& error, std::optional<std::size_t> at_card) {
    const bool is_sound = leaves_target_sound(error.failure());
    if (!failure_) failure_ = error;
    applier_.drop_previews();
    keep_last_bookmark();

    std::vector<std::size_t> closing;
    bool any_goes_on = false;
    for (std::size_t index = 0; index < deck_.size(); ++index) {
        Card& card = *deck_[index];
        if (card.is_closed()) continue;
        if (!is_sound && at_card.value_or(index) == index) card.spoil();
        if (at_card && index < *at_card && card.config().scope == Scope::Card && !card.is_spoilt()) {
            any_goes_on = true;
        } else {
            closing.push_back(index);
        }
    }
    try {
        if (!any_goes_on) settler_.abandon_transaction();
        for (const std::size_t index : closing) act_on_failure(index);
    } catch (const Error&) {
        // The first failure is the one to report, and a rollback loses nothing.
        for (const std::unique_ptr<Card>& card : deck_) card->spoil();
        any_goes_on = false;
    }
    if (any_goes_on) return;
    has_acted_on_failure_ = true;
    surroundings_.after_failure(is_sound);
}

void Bursts::act_on_failure(std::size_t index) {
    Card& card = *deck_[index];
    if (card.config().commit_on_failure && !card.is_spoilt()) {
        settler_.abandon_transaction(card);
        if (surroundings_.defers(card)) {
            progress_.save(index);
        } else {
            commit(index);
        }
    } else if (!surroundings_.defers(card)) {
        card.rollback();
    }
    card.set_closed(true);
}

}  // namespace rh
