#pragma once

#include <functional>

#include "apply/commit/burst_runner.hpp"
#include "apply/read_ahead.hpp"

namespace rh {

/// Feeds `bursts` from `reader`, and leaves the last burst open. True where the input has ended, and false on a request
/// to stop. `on_batch` sees each batch before it is applied, and is also called when none comes.
bool feed(BurstRunner& bursts, ReadAhead& reader, Runtime& runtime, const std::function<void(const Batch*)>& on_batch);

/// Applies a pipeline's source from its bookmarks. `acknowledge` is called when the source's scope says so, and
/// `while_settled` often, at moments when the targets can be queried. It returns as `feed` does.
bool stream(const ApplyContext& context, Source& source, const CommitCoordinator::Committed& acknowledge,
            const std::function<void()>& while_settled = {});

}  // namespace rh
