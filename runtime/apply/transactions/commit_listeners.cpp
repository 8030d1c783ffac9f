#include "apply/transactions/commit_listeners.hpp"

#include <algorithm>
#include <utility>

#include "apply/row/change_applier.hpp"
#include "apply/transactions/listener.hpp"

namespace rh {

void CommitListeners::enlist(TableListeners& table) {
    is_prepared_ = false;
    if (table.place < tables_.size() && tables_[table.place] == &table) return;
    table.place = tables_.size();
    tables_.push_back(&table);
    for (Listener* listener : table.listeners()) {
        listener->place = listeners_.size();
        listeners_.push_back(listener);
        Hearer& hearer = hearers_.emplace_back(listener->hearer());
        if (hearer.tracer != nullptr) hearer.table = table.table().source().qualified_name();
        if (hearer.gathers()) lives_ += hearer.exit->life();
    }
}

void CommitListeners::add_call(const Listener& listener, Row record) {
    calls_.add(record, listener.place);
}

void CommitListeners::add_message(const Listener& listener, std::string_view message) {
    const Value content = Value::bytes(message);
    messages_.add({&content, 1}, listener.place);
}

// The instances of one library can gather into one place, so all of them drop what they have, and all get it again.
void CommitListeners::drop_from(Mark mark) noexcept {
    messages_.drop_from(mark.messages);
    const bool has_dropped = calls_.drop_from(mark.calls);
    if (!std::exchange(has_unlogged_call_, false) && !has_dropped) return;
    ++drops_;
    for (const Hearer& hearer : hearers_) hearer.tell_of_rollback();
    has_dropped_too_much_ = !calls_.empty();
}

void CommitListeners::deliver_again(const Listener& listener, std::uint64_t from) const {
    calls_.read(from, [&](MutableRow record, std::uint64_t place) {
        if (place == listener.place) listeners_[place]->deliver_again(record);
    });
}

std::uint64_t CommitListeners::gatherers_lives() const {
    std::uint64_t lives = 0;
    for (const Hearer& hearer : hearers_) lives += hearer.gathers() ? hearer.exit->life() : 0;
    return lives;
}

void CommitListeners::prepare_exits() {
    const bool any_gathers =
        std::any_of(hearers_.begin(), hearers_.end(), [](const Hearer& one) { return one.gathers(); });
    if (any_gathers && (has_dropped_too_much_ || lives_ != gatherers_lives())) {
        for (const Hearer& hearer : hearers_) hearer.tell_of_rollback();
        lives_ = gatherers_lives();
        calls_.read(0, [&](MutableRow record, std::uint64_t place) {
            if (hearers_[place].gathers()) listeners_[place]->deliver_again(record);
        });
        has_dropped_too_much_ = false;
    }
    for (TableListeners* table : tables_) table->before_commit();
    if (lives_ != gatherers_lives())
        fail(Fault::Transient, code::crash, "an isolated exit has lost what it gathered for a commit");
    is_prepared_ = true;
}

void CommitListeners::commit() {
    if ((calls_.empty() && messages_.empty()) || !connection_.traits().is_server) return connection_.commit();
    if (!receipts_) receipts_.emplace(connection_);
    std::string former = receipts_->stored();
    std::string receipt = receipts_->write_next();
    try {
        connection_.commit();
    } catch (const Error& error) {
        if (error.failure().code != code::connection) throw;
        tables_.front()->applier().runtime().doubts.add({&config_, std::move(receipt), std::move(former),
                                                         std::exchange(hearers_, {}), std::exchange(messages_, {})});
        throw;
    }
    receipts_->note_stored(std::move(receipt));
}

void CommitListeners::tell_of_commit() noexcept {
    rh::tell_of_commit(hearers_, messages_);
    clear();
}

void CommitListeners::tell_of_rollback() noexcept {
    for (const Hearer& hearer : hearers_) hearer.tell_of_rollback();
    clear();
}

void CommitListeners::tidy_up() noexcept {
    if (receipts_) state::Receipts::try_to_remove(connection_, receipts_->stored());
}

void CommitListeners::clear() noexcept {
    tables_.clear();
    listeners_.clear();
    hearers_.clear();
    calls_.clear();
    messages_.clear();
    lives_ = 0;
    has_unlogged_call_ = has_dropped_too_much_ = false;
    is_prepared_ = true;
}

}  // namespace rh
