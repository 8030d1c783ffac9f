#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "apply/deck.hpp"
#include "apply/route.hpp"

namespace rh {

/// A change's failure, with all that is needed to decide on it and to report it.
struct Blame {
    Failure failure;                 ///< Its place names the subscription, table, exit, point and position.
    OnError action = OnError::Stop;  ///< Never Retry: the tries are over.
    std::size_t exit = 0;            ///< From 1; 0 where no exit is at fault.
    bool is_refusal = false;         ///< The target refused the write.
};

/// Applies single changes of a map: finds their routes, tries again where that is the policy, and undoes what fails.
class Applier {
public:
    Applier(Runtime& runtime, const MapConfig& map, Deck& deck, Marks& marks, NestedMaps& nested, Summary& summary);

    Runtime& runtime() { return runtime_; }
    [[nodiscard]] const MapConfig& map() const { return map_; }
    Deck& deck() { return deck_; }
    Marks& marks() { return marks_; }
    Summary& summary() { return summary_; }
    Catalog& catalog() { return catalog_; }
    store::Seal& seal() { return seal_; }

    /// Sets up the tables that have a definition, so that what is wrong with them shows before any change.
    void prepare_declared();

    [[nodiscard]] std::size_t card_index(const Change& change) const {
        return change.table == nullptr ? 0 : map_.tables[change.table->entry].into;
    }
    /// Opens the transaction of the table's target, and sets the table up if it is new or has changed.
    Route& route_for(const SourceTable& table);
    /// The same for a change; null for a record whose table cannot be told.
    Route* route_for(const Change& change);

    /// Nothing on success. A failed change has been undone, unless the action is Stop and `guarded` is false.
    /// A fault that is not about the row is thrown.
    /// `first_try` is the failure of a try that has been made already, and was the route's last.
    std::optional<Blame> attempt(const Change& change, Route* route, bool guarded,
                                 std::optional<Failure> first_try = {});

    /// The route of a change if it is set up ; else null.
    [[nodiscard]] Route* ready_route(const Change& change) const;
    [[noreturn]] void throw_with_place(Failure failure, const std::string& place) const;

    [[nodiscard]] std::string place_of(const Change& change, const std::optional<Route::Culprit>& culprit = {}) const;

    /// Where `on_absent: fetch` reads from.
    void fetch_from(Source* source) { source_ = source; }

    /// Whether any exit wants to be shown changes before their turn.
    [[nodiscard]] bool works_ahead() const { return works_ahead_; }
    void preview(const Change& change);
    void drop_previews() noexcept;

private:
    std::optional<Failure> apply_or_fetch(const Change& change, Route& route, bool guarded);
    std::optional<Failure> apply_once(const Change& change, Route& route, bool guarded);
    [[nodiscard]] Blame blame(const Change& change, Failure failure, const Route* route) const;

    Runtime& runtime_;
    const MapConfig& map_;
    Deck& deck_;
    Marks& marks_;
    NestedMaps& nested_;
    Summary& summary_;
    store::Seal seal_;
    Catalog catalog_;
    std::vector<std::unique_ptr<Route>> routes_;  ///< By the slot of their source table.
    Source* source_ = nullptr;
    bool works_ahead_ = false;
};

}  // namespace rh
