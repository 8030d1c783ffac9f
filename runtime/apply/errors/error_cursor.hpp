#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "apply/commit/target_transaction.hpp"
#include "state/spill.hpp"

namespace rh {

/// Reads one target's held and waiting changes in their order, a unit at a time. Their payloads wait in a spill, so
/// memory does not grow with a held transaction.
class ErrorCursor {
public:
    struct Entry : state::ErrorRow {
        std::uint64_t payload_place = 0;
    };
    /// The rows of a source transaction that was held whole, or else one row.
    using Unit = std::vector<Entry>;

    explicit ErrorCursor(TargetTransaction& target) : target_(target) {}

    /// Comes when the write lock has been taken anew, since others may have edited what was read ahead.
    void begin_turn(bool tracks_units);
    /// Null at the end.
    const state::ErrorRow* peek();
    Unit take();
    /// With `tracks_units`: whether rows of this unit are still to come.
    [[nodiscard]] bool has_ahead(std::uint64_t unit) const { return units_ahead_.contains(unit); }
    /// Of a row that was taken in this turn.
    [[nodiscard]] std::string payload_of(const Entry& entry) const;

private:
    TargetTransaction& target_;
    std::uint64_t last_taken_ = 0;
    std::deque<Entry> ahead_;
    bool has_read_all_ = false;
    std::set<std::uint64_t> units_ahead_;
    Spill payloads_{std::size_t{4} * 1024 * 1024};
};

}  // namespace rh
