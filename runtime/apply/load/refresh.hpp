#pragma once

#include <functional>
#include <optional>

#include "apply/commit/burst_runner.hpp"

namespace rh {

struct RefreshProgress {
    std::uint64_t rows = 0;
    std::optional<double> fraction;
};

struct RefreshRequest {
    TableChoice is_chosen;
    /// When it was asked for. It sets the change ids of this refresh apart from those of any other.
    std::int64_t timestamp = 0;
    std::function<void(const RefreshProgress&)> on_progress;
};

/// Reloads the chosen tables, in one transaction for each target. False on a request to stop, with nothing changed.
bool refresh(const ApplyContext& context, const RefreshRequest& request);

}  // namespace rh
