#pragma once

#include <optional>
#include <string>

#include "load/order.hpp"
#include "sources/postgres/load/key_range.hpp"
#include "sources/postgres/table_state.hpp"

namespace rh::postgres {

/// One source table on its way into one rule of `tables:`.
struct TableSync : LoadTarget {
    TableName table;
    std::size_t rule = 0;
    std::string part;  ///< Of its bookmark.
    TableState state;

    bool is_cleared_first = true;
    /// It takes no change from the stream, since its rows are being loaded or refreshed, or are still to be.
    bool is_paused = false;
    /// The stream has passed one of its changes since `state.resume`, so it has to go back for them.
    bool has_missed = false;
    /// Where an earlier run has copied some of its rows, it takes the changes to those.
    std::optional<KeyRange> copied;

    [[nodiscard]] bool is_loaded() const { return state.load == TableState::Load::Done; }
    [[nodiscard]] bool is_behind() const { return state.resume && !is_paused; }
};

}  // namespace rh::postgres
