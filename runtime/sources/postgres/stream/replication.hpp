#pragma once

#include <memory>

#include "clients/postgres/connection.hpp"
#include "sources/postgres/driver.hpp"
#include "sources/postgres/stream/transport.hpp"

namespace rh::postgres {

/// Streams the slot from `position` on a replication connection, which it takes over and keeps alive whether or not
/// frames are asked for. Null, with the connection untouched, where another process has the slot.
std::unique_ptr<Transport> start_replication(Connection& connection, const SourceSettings& config, Lsn position);

}  // namespace rh::postgres
