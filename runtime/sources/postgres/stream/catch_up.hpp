#pragma once

#include <memory>

#include "clients/postgres/connection.hpp"
#include "config/pipeline_config.hpp"
#include "sources/postgres/stream/transport.hpp"

namespace rh::postgres {

/// Where `position` is far behind the server, reads the backlog from a copy of the slot and then goes back to
/// streaming. Otherwise, and where the slot cannot be copied, it returns `stream`, which has started at `position`.
std::unique_ptr<Transport> with_catch_up(std::unique_ptr<Transport> stream, Connection& connection,
                                         const PipelineConfig& pipeline, const Limits& limits, Lsn position);

}  // namespace rh::postgres
