#include "apply/settler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "format/stored_change.hpp"
#include "support/log.hpp"

namespace rh {
namespace {

bool any_target(const MapConfig& map, bool (*holds_for)(const TargetConfig&)) {
    return std::any_of(map.targets.begin(), map.targets.end(), holds_for);
}

std::string table_name_of(const Change& change) {
    return change.table != nullptr ? change.table->qualified_name() : "";
}

/// What the other changes of a source transaction are blamed with.
Blame shared_blame(const Blame& blame, const Change& culprit) {
    return {.failure = {.fault = Fault::Row,
                        .code = blame.failure.code,
                        .cause = fmt::format("its source transaction failed at {}", culprit.origin.position)},
            .action = blame.action};
}

}  // namespace

Settler::Settler(Applier& applier, Announcer& announcer, FailureMemory& memory)
    : applier_(applier),
      map_(applier.map()),
      announcer_(announcer),
      memory_(memory),
      marks_transactions_(map_.whole_transactions ||
                          any_target(map_, [](const TargetConfig& target) { return target.commit_on_failure; })),
      // Such a target goes on after a later one has failed, and must not keep what that failure ran in nested maps.
      guards_changes_(any_target(map_, [](const TargetConfig& target) { return target.scope == Scope::Card; })),
      queues_(applier.marks().depth() == 0 && memory.holds.empty()),
      chunk_(applier) {}

void Settler::take(const Change& change, std::uint64_t record) {
    if (!keeps_changes()) batches_kept_ = 0;
    if (queues_ && queue(change, record)) return;
    close_chunk();
    settle(change, record);
}

bool Settler::queue(const Change& change, std::uint64_t record) {
    Route* const route = applier_.ready_route(change);
    if (route == nullptr || !route->can_queue(change) || !chunk_.is_worth_trying()) return false;
    applier_.deck()[route->entry().into]->enter();
    if (must_wait(change, *route)) return false;

    std::optional<Failure> failure;
    const Chunk::Added added = chunk_.add({&change, record}, *route, failure);
    if (added == Chunk::Added::Queued) return true;
    const std::vector<Numbered> again = chunk_.close();
    for (const Numbered& numbered : again) settle(*numbered.change, numbered.record);
    if (added != Chunk::Added::Failed) return true;
    // Where an earlier change has failed too, this one may have to wait behind it.
    if (again.empty()) route->tell_of_rollback();
    settle(change, record, again.empty() ? std::move(failure) : std::nullopt);
    return true;
}

void Settler::close_chunk() {
    if (chunk_.empty()) return;
    for (const Numbered& numbered : chunk_.close()) settle(*numbered.change, numbered.record);
}

void Settler::settle(const Change& change, std::uint64_t record, std::optional<Failure> first_try) {
    if (marks_transactions_ && !is_in_transaction_) open_transaction(change);
    Route* const route = applier_.route_for(change);
    if (is_set_aside_) return set_aside(change, record, blame_of_the_rest_);
    if (route != nullptr && must_wait(change, *route)) return set_aside_with_transaction(change, record, std::nullopt);

    const bool may_hold = !memory_.holds.empty() && may_be_held(change, route);
    if (may_hold) memory_.holds_met.insert(change_id(map_.source_id, change.origin));
    std::optional<Blame> blame = applier_.attempt(change, route, guards_changes_ || may_hold, std::move(first_try));
    if (!blame) {
        if (!map_.whole_transactions || is_too_large_to_keep_) return;
        taken_.push_back({&change, record});
        // More than the limit could be neither skipped nor held, so memory stays flat in a huge transaction.
        is_too_large_to_keep_ = taken_.size() > map_.error_limit;
        if (is_too_large_to_keep_) taken_.clear();
        return;
    }
    if (may_hold) blame->action = OnError::ErrorTable;
    if (blame->action == OnError::Stop) stop(change, route, std::move(*blame));
    set_aside_with_transaction(change, record, blame);
}

void Settler::open_transaction(const Change& first) {
    is_in_transaction_ = true;
    transaction_.emplace(applier_.marks());
    unit_ = map_.whole_transactions ? (first.origin.digest + first.origin.sequence) | 1 : 0;
    for (const std::unique_ptr<Card>& card : applier_.deck()) card->remember_counts();
}

void Settler::close_transaction() {
    transaction_->keep();
    transaction_.reset();
    taken_.clear();
    is_in_transaction_ = is_set_aside_ = is_too_large_to_keep_ = false;
}

void Settler::abandon_transaction(Card& card) {
    if (!transaction_) return;
    if (card.has_savepoint(transaction_->level())) card.tell_of_rollback();
    card.undo(transaction_->level());
    card.restore_counts();
}

void Settler::abandon_transaction() {
    chunk_.discard();
    if (!transaction_) return;
    for (const std::unique_ptr<Card>& card : applier_.deck()) abandon_transaction(*card);
    transaction_->undo();
    transaction_.reset();
}

bool Settler::must_wait(const Change& change, const Route& route) {
    const HeldKeys& held = applier_.deck()[route.entry().into]->held_keys();
    if (held.empty()) return false;
    const store::Claim claim = route.claims().claim(change, applier_.seal());
    const bool writes = is_about_a_row(change.operation) || change.operation == Operation::Clear;
    // Keys that were held under the bare name cannot be compared, so they hold the whole table.
    if (held.blocks(route.claims().bare_table())) return true;
    return writes ? held.blocks(claim) : held.holds_table(claim);
}

bool Settler::may_be_held(const Change& change, const Route* route) const {
    const std::string id = change_id(map_.source_id, change.origin);
    return std::any_of(memory_.holds.begin(), memory_.holds.end(), [&](const store::Stop& stop) {
        return stop.change_id == id && stop.target_table == (route != nullptr ? route->target_name() : "");
    });
}

void Settler::set_aside_with_transaction(const Change& change, std::uint64_t record,
                                         const std::optional<Blame>& blame) {
    if (map_.whole_transactions) {
        if (is_too_large_to_keep_)
            fail_at_limit(change, "would be set aside with this source transaction", "mend the cause");
        abandon_transaction();
        transaction_.emplace(applier_.marks());
        is_set_aside_ = true;
        blame_of_the_rest_ = blame ? std::optional(shared_blame(*blame, change)) : std::nullopt;
        for (const Numbered& taken : std::exchange(taken_, {}))
            set_aside(*taken.change, taken.record, blame_of_the_rest_);
    }
    set_aside(change, record, blame);
}

void Settler::set_aside(const Change& change, std::uint64_t record, const std::optional<Blame>& blame) {
    Card& card = *applier_.deck()[applier_.card_index(change)];
    if (card.is_closed()) return;
    Route* const route = applier_.route_for(change);
    const bool is_held = !blame || (blame->action == OnError::ErrorTable && notify_lets_it_in(change, record, *blame));
    if (is_held) {
        hold(change, route, blame);
    } else {
        count_skip(change);
    }

    Counts& counts =
        route != nullptr ? route->counts() : card.counts(applier_.summary().index_of("", "", card.config().name));
    ++(!blame ? counts.waiting : is_held ? counts.held : counts.failed);
    if (!blame) return;
    counts.refused += blame->is_refusal ? 1 : 0;
    Failure failure = blame->failure;
    if (failure.place.empty()) failure.place = applier_.place_of(change);
    if (Watcher* const watcher = applier_.runtime().options.watcher) watcher->set_aside(failure, is_held);
    log::warning(
        fmt::format("{}: {}", is_held ? "held" : "skipped", describe(failure, applier_.runtime().options.log_values)));
}

bool Settler::notify_lets_it_in(const Change& change, std::uint64_t record, const Blame& blame) {
    if (!announcer_.is_heard()) return true;
    const std::size_t entry = change.table != nullptr ? change.table->entry + 1 : 0;
    return announcer_.notifier().dml_error(
        {announcer_.import(), blame.failure, record, entry, blame.exit, change_as_json(change)});
}

void Settler::hold(const Change& change, Route* route, const std::optional<Blame>& blame) {
    Card& card = *applier_.deck()[applier_.card_index(change)];
    if (card.open_errors() >= map_.error_limit) {
        fail_at_limit(
            change, "would be held",
            fmt::format("mend the cause and run `{}`, or discard them", applier_.runtime().command("errors replay")));
    }
    card.hold({.table_name = table_name_of(change),
               .target_table = route != nullptr ? route->target_name() : "",
               .operation = std::string(route != nullptr ? name_of(change.operation) : ""),
               .position = change.origin.position,
               .code = blame ? blame->failure.code : code::waiting,
               .message = blame ? describe(blame->failure) : "it waits behind a held change",
               .state = blame ? store::ErrorState::Held : store::ErrorState::Waiting,
               .unit = unit_,
               .claim = route != nullptr ? route->claims().claim(change, applier_.seal()) : store::Claim{},
               .payload = applier_.seal().close(store_change(change))});
}

void Settler::count_skip(const Change& change) {
    const Clock::time_point now = Clock::now();
    std::deque<Clock::time_point>& skips = memory_.skips;
    const bool follows = applier_.runtime().options.follow;
    while (follows && !skips.empty() && now - skips.front() > std::chrono::hours(1)) skips.pop_front();
    if (skips.size() >= map_.error_limit) {
        fail_at_limit(change, follows ? "would be skipped in an hour" : "would be skipped in one run",
                      "mend the cause");
    }
    skips.push_back(now);
    ++memory_.uncommitted_skips;
}

void Settler::stop(const Change& change, const Route* route, Blame blame) {
    if (!memory_.stop) {
        memory_.stop = {change_id(map_.source_id, change.origin),
                        table_name_of(change),
                        route != nullptr ? route->target_name() : "",
                        change.origin.position,
                        blame.failure.code,
                        describe(blame.failure)};
    }
    throw Error(std::move(blame.failure));
}

void Settler::fail_at_limit(const Change& change, std::string_view what, std::string next_step) const {
    throw Error({.fault = Fault::Fatal,
                 .code = code::limit,
                 .cause = fmt::format("more than {} changes {}", map_.error_limit, what),
                 .advice = std::move(next_step) + ", or raise `error_limit`",
                 .place = applier_.place_of(change)});
}

}  // namespace rh
