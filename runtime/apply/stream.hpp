#pragma once

#include <functional>

#include "apply/bursts.hpp"
#include "apply/reader.hpp"

namespace rh {

/// Feeds `bursts` from `reader` until its input ends, and then is true with the last burst still open; false on a
/// request to stop, with the burst finished if it could be. `on_batch` sees each batch before it is applied, and is
/// also called when none comes.
bool feed(Bursts& bursts, Reader& reader, Runtime& runtime, const std::function<void(const Batch*)>& on_batch);

/// Applies a map's source from its bookmarks. `acknowledge` is called when the source's scope says so, and
/// `between_batches` several times a second. It returns as `feed` does.
bool stream(const Stage& stage, Source& source, const Bursts::Committed& acknowledge,
            const std::function<void()>& between_batches = {});

}  // namespace rh
