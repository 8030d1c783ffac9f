#pragma once

#include <optional>
#include <vector>

#include "apply/row/change_applier.hpp"

namespace rh {

/// Calls the exits that see source transactions: each before its table's first change in one, and at the end.
class SourceTransaction {
public:
    struct Refusal {
        const Change& first;  ///< Of the exit's table, without its images. It lasts until the next `enter`.
        TableApplier& table;
        ChangeFailure failed;
    };

    explicit SourceTransaction(ChangeApplier& applier) : applier_(applier) {}

    /// Comes before each change is applied.
    std::optional<ChangeFailure> enter(const Change& change, TableApplier* table) {
        if (table == nullptr || table->listeners == nullptr || change.rejection != nullptr) return std::nullopt;
        return begin(change, *table);
    }
    [[nodiscard]] bool has_begun() const { return !begun_.empty(); }
    /// The caller must undo all of a transaction that is refused.
    std::optional<Refusal> end();
    /// It has been undone, and will have no end.
    void abandon() { begun_.clear(); }

private:
    struct Begun {
        TableApplier* table;
        const Change* first;
    };

    std::optional<ChangeFailure> begin(const Change& change, TableApplier& table);
    std::optional<ChangeFailure> call(Point point, const Begun& begun);

    ChangeApplier& applier_;
    std::vector<Begun> begun_;
    Arena arena_;  ///< A long transaction outlasts the batch of its first change.
};

/// Calls `on_set_aside`. A failure in it stops the run. `failure` is null for a change that waits.
void tell_of_set_aside(ChangeApplier& applier, const Change& change, TableApplier& table, const Failure* failure,
                       bool is_held);

}  // namespace rh
