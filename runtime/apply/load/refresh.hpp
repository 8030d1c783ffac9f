#pragma once

#include <functional>

#include "apply/commit/burst_runner.hpp"

namespace rh {

struct RefreshRequest {
    TableChoice is_chosen;
    /// When it was asked for. It sets the change ids of this refresh apart from those of any other.
    std::int64_t timestamp = 0;
    std::function<void(const LoadProgress&)> on_progress;
};

/// Reloads the chosen tables, in one transaction for each target. False on a request to stop, with nothing changed.
///
///  1. It takes the write lock alone, and opens the rows: those of the stream's own source in one snapshot.
///  2. Where the stream can go on beside it, it posts the tables in `rowhook_refreshes` and shares the lock again. The
///     stream then writes to every table but those.
///  3. The tables are cleared and filled.
///  4. It takes the lock alone once more, and commits the rows with the places at which they join the stream.
bool refresh(const ApplyContext& context, const RefreshRequest& request);

}  // namespace rh
