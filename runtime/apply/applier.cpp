#include "apply/applier.hpp"

#include <fmt/core.h>

#include <utility>

#include "support/log.hpp"

namespace rh {
namespace {

TargetTables target_tables(const MapConfig& map, Deck& deck) {
    TargetTables tables;
    for (std::size_t index = 0; index < deck.size(); ++index)
        tables.push_back(tables_that_give_types(map, index, deck[index]->target()));
    return tables;
}

struct Policy {
    OnError action;
    const RetryConfig& retry;
};

/// The nearest setting wins: `on_code`, the exit's, then the table's.
Policy policy_for(const Failure& failure, const MapConfig& map, const TableConfig* entry, const ExitConfig* exit) {
    if (entry == nullptr) return {map.on_error, map.retry};
    if (exit == nullptr) return {entry->on_error, entry->retry};
    const RetryConfig& retry = exit->retry ? *exit->retry : entry->retry;
    const auto by_code = exit->on_code.find(failure.code);
    return {by_code != exit->on_code.end() ? by_code->second : exit->on_error.value_or(entry->on_error), retry};
}

Policy policy_for(const Failure& failure, const MapConfig& map, const Route& route) {
    const std::optional<Route::Culprit> culprit = route.culprit();
    return policy_for(failure, map, &route.entry(), culprit ? &route.entry().exits[culprit->exit] : nullptr);
}

OnError last_action(const Policy& policy) {
    return policy.action == OnError::Retry ? policy.retry.then : policy.action;
}

}  // namespace

Applier::Applier(Runtime& runtime, const MapConfig& map, Deck& deck, Marks& marks, NestedMaps& nested, Summary& summary)
    : runtime_(runtime),
      map_(map),
      deck_(deck),
      marks_(marks),
      nested_(nested),
      summary_(summary),
      seal_(map.error_key.value_or("")),
      catalog_(map, target_tables(map, deck)) {}

void Applier::prepare_declared() {
    for (const SourceTable* table : catalog_.declared()) {
        // A server can still tell the key, which the table should be created with.
        const bool may_get_key =
            map_.source && (map_.source->kind == SourceKind::Kafka || map_.source->kind == SourceKind::Postgres);
        if (may_get_key && table->key.empty() && !map_.tables[table->entry].key) continue;
        try {
            route_for(*table);
        } catch (const Error& error) {
            Failure failure = error.failure();
            // Before any change, a table that does not fit its definition is a matter of configuration.
            if (failure.fault == Fault::Row || failure.code == code::new_column) failure.fault = Fault::Usage;
            if (failure.place.empty()) failure.place = map_.tables[table->entry].place;
            throw Error(std::move(failure));
        }
    }
}

Route& Applier::route_for(const SourceTable& table) {
    Card& card = *deck_[map_.tables[table.entry].into];
    card.enter();
    if (table.slot >= routes_.size()) routes_.resize(table.slot + 1);
    std::unique_ptr<Route>& route = routes_[table.slot];
    if (!route) route = std::make_unique<Route>(runtime_, map_, card, nested_, table, summary_);
    if (!route->fits(table)) {
        route->fit(table);
        works_ahead_ = works_ahead_ || route->works_ahead();
    }
    return *route;
}

Route* Applier::route_for(const Change& change) {
    try {
        if (change.rejection != nullptr && change.rejection->failure.fault != Fault::Row)
            throw Error(change.rejection->failure);
        if (change.table != nullptr) return &route_for(*change.table);
        deck_.front()->enter();
        return nullptr;
    } catch (const Error& error) {
        Failure failure = error.failure();
        // A table that cannot be set up would fail each of its rows in turn.
        if (failure.fault == Fault::Row) failure.fault = Fault::Fatal;
        throw_with_place(std::move(failure), place_of(change));
    }
}

std::optional<Blame> Applier::attempt(const Change& change, Route* route, bool guarded,
                                      std::optional<Failure> first_try) {
    if (change.rejection != nullptr) {
        Failure failure = change.rejection->failure;
        const Policy policy = policy_for(failure, map_, route != nullptr ? &route->entry() : nullptr, nullptr);
        failure.place = place_of(change);
        return Blame{std::move(failure), last_action(policy)};
    }
    guarded = guarded || route->can_go_on() || runtime_.guards_every_change;
    Duration delay{};
    for (int tries = 1;; ++tries) {
        std::optional<Failure> failure =
            first_try ? std::exchange(first_try, std::nullopt) : apply_or_fetch(change, *route, guarded);
        if (!failure) return std::nullopt;
        const Policy policy = policy_for(*failure, map_, *route);
        const bool wants_retry = policy.action == OnError::Retry || failure->code == code::retry;
        if (!wants_retry || tries >= policy.retry.attempts) return blame(change, std::move(*failure), route);
        if (!guarded && route->has_left_work()) {
            runtime_.guards_every_change = true;
            fail(Fault::Passing, code::restart, "an exit asks for a retry of a change that has no savepoint");
        }
        constexpr Duration longest_delay = std::chrono::minutes(1);
        delay = tries == 1 ? policy.retry.delay : std::max(delay, std::min(delay * 2, longest_delay));
        log::info(fmt::format("{}: {}: try {} of {} failed; the next is in {} ms", place_of(change, route->culprit()),
                              failure->code, tries, policy.retry.attempts, delay.count()));
        runtime_.sleep_until(Clock::now() + delay);
        if (runtime_.is_stopping()) fail(Fault::Passing, code::restart, "stopped between two tries");
    }
}

std::optional<Failure> Applier::apply_or_fetch(const Change& change, Route& route, bool guarded) {
    std::optional<Failure> failure = apply_once(change, route, guarded);
    if (!failure || failure->code != code::absent || route.entry().on_absent != OnAbsent::Fetch || source_ == nullptr)
        return failure;
    Arena arena;
    const std::optional<Row> whole = source_->fetch_absent(change, arena);
    if (!whole) return failure;
    Change completed = change;
    completed.after = *whole;
    return apply_once(completed, route, guarded);
}

std::optional<Failure> Applier::apply_once(const Change& change, Route& route, bool guarded) {
    const std::size_t outer_level = marks_.depth();
    std::optional<Mark> mark;
    if (guarded) mark.emplace(marks_);
    try {
        route.apply(change, outer_level);
    } catch (const Error& error) {
        if (error.failure().fault != Fault::Row) throw_with_place(error.failure(), place_of(change, route.culprit()));
        if (mark) mark->undo();
        if (mark || error.failure().code == code::retry) route.tell_of_rollback();
        return error.failure();
    }
    if (mark) mark->keep();
    return std::nullopt;
}

Blame Applier::blame(const Change& change, Failure failure, const Route* route) const {
    const std::optional<Route::Culprit> culprit = route->culprit();
    const OnError action = last_action(policy_for(failure, map_, *route));
    failure.place = place_of(change, culprit);
    if (culprit) route->count_failure(culprit->exit);
    return {std::move(failure), action, culprit ? culprit->exit + 1 : 0, !culprit};
}

std::string Applier::place_of(const Change& change, const std::optional<Route::Culprit>& culprit) const {
    const bool is_nested = !runtime_.config.maps.empty() && &map_ >= &runtime_.config.maps.front() &&
                           &map_ <= &runtime_.config.maps.back();
    std::string place = fmt::format("{} {}", is_nested ? "map" : "subscription", map_.name);
    if (change.table != nullptr) {
        const TableConfig& entry = map_.tables[change.table->entry];
        place += ", table " + change.table->qualified_name();
        if (!entry.target.empty() && entry.target != change.table->name) place += " into " + entry.target;
        if (culprit) {
            place += fmt::format(", exit {} at {}", entry.exits[culprit->exit].name, name_of(culprit->point));
        } else if (change.rejection == nullptr) {
            place += fmt::format(", {}", name_of(change.operation));
        }
    }
    if (*change.origin.position != '\0') place += fmt::format(", {}", change.origin.position);
    return place;
}

void Applier::throw_with_place(Failure failure, const std::string& place) const {
    const bool adds_nothing = failure.place.empty() || place.ends_with(failure.place);
    failure.place = adds_nothing ? place : place + ": " + failure.place;
    throw Error(std::move(failure));
}

Route* Applier::ready_route(const Change& change) const {
    if (change.rejection != nullptr || change.table->slot >= routes_.size()) return nullptr;
    Route* const route = routes_[change.table->slot].get();
    return route != nullptr && route->fits(*change.table) ? route : nullptr;
}

void Applier::preview(const Change& change) {
    Route* const route = ready_route(change);
    if (route == nullptr || !route->works_ahead()) return;
    const HeldKeys& held = deck_[card_index(change)]->held_keys();
    if (!held.empty() && held.blocks(route->claims().claim(change, seal_))) return;
    try {
        route->preview(change);
    } catch (const Error& error) {
        // The change meets the same failure at its turn, where the policy decides.
        if (error.failure().fault != Fault::Row) throw;
    }
}

void Applier::drop_previews() noexcept {
    if (!works_ahead_) return;
    for (const std::unique_ptr<Route>& route : routes_) {
        if (route) route->drop_previews();
    }
}

}  // namespace rh
