#pragma once

#include <map>
#include <memory>
#include <string>

#include "ports/target.hpp"

namespace sim {

struct MemoryTable;
/// What a database has committed. Tables are shared between versions until one is written.
using MemoryDatabase = std::map<std::string, std::shared_ptr<MemoryTable>>;

/// A connection that is many times cheaper than one to SQLite, and stricter: a call that the contract of
/// ports/target.hpp forbids is a violation. As a server it behaves as PostgreSQL does after a refused row.
std::unique_ptr<rh::Target> open_memory_target(MemoryDatabase& database, bool is_server);

}  // namespace sim
