#pragma once

#include <memory>

#include "clients/postgres/connection.hpp"
#include "config/pipeline_config.hpp"
#include "sources/postgres/stream/slot_drain.hpp"
#include "sources/postgres/stream/transport.hpp"

namespace rh::postgres {

/// Starts on a long backlog from where the slot stands, while the targets are still being set up. Their bookmarks are
/// nearly always at that place. Null where there is no such backlog, or anything is amiss.
std::unique_ptr<SlotDrain> drain_ahead(Connection& connection, const SourceConfig& config, const Limits& limits);

/// Where `position` is far behind the server, reads the backlog from a copy of the slot and then goes back to
/// streaming. Otherwise, and where the slot cannot be copied, it returns `stream`, which has started at `position`.
/// `ahead` is what `drain_ahead` gave.
std::unique_ptr<Transport> with_catch_up(std::unique_ptr<Transport> stream, std::unique_ptr<SlotDrain> ahead,
                                         Connection& connection, const PipelineConfig& pipeline, const Limits& limits,
                                         Lsn position);

}  // namespace rh::postgres
