#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "model/batch.hpp"

namespace rh {

/// An exit has asked for the subscription to stop after a source transaction.
///
/// A batch can call an exit when later transactions have been written already. The request outlasts its session, so the
/// burst is then read again and ended at the right place. That also carries it across a lost connection.
struct StopRequest {
    std::string place;  ///< The exit and its change, for the log.
    std::string part;
    std::uint64_t sequence = 0;  ///< Of the change; 0 where it is not one of the stream's, and any commit will do.
    bool is_new = true;          ///< It has yet to be compared with the place that the stream has reached.
    bool is_due = false;         ///< Its transaction has been applied in this session.
    bool is_met = false;

    /// Whether every target has committed the change.
    [[nodiscard]] bool is_covered_by(const Bookmarks& stored) const {
        const auto covers = [&](const Bookmark& own) { return own.part == part && own.sequence >= sequence; };
        return sequence != 0 && std::all_of(stored.begin(), stored.end(), [&](const std::vector<Bookmark>& target) {
                   return std::any_of(target.begin(), target.end(), covers);
               });
    }
};

}  // namespace rh
