#pragma once

#include <memory>
#include <vector>

#include "ports/drivers.hpp"
#include "ports/open_target.hpp"
#include "schema/catalog.hpp"

/// A PostgreSQL source, for the commands. Each `map`, or that of the catalog, must have one.
namespace rh::postgres {

/// It connects when it is first used.
std::unique_ptr<Source> open_source(Catalog& catalog, const Limits& limits, OpenTarget open_target, bool follow);

/// Reads the stream from a temporary copy of the slot, which it makes at once, and so moves nothing. It loads no table.
/// After its end it can be read again, for what has been committed since.
std::unique_ptr<Source> open_peek(Catalog& catalog, const Limits& limits, OpenTarget open_target);

/// Creates the slot where it is missing. That waits for every open transaction on the server, so it must come before
/// the caller begins one in a target.
void prepare_refresh(const PipelineConfig& pipeline);
/// The rows of the chosen tables, all from one snapshot that is taken now.
std::vector<std::unique_ptr<RefreshRows>> open_refresh(Catalog& catalog, const Limits& limits,
                                                       const TableChoice& is_chosen);

/// False where there is none.
bool drop_slot(const PipelineConfig& pipeline);

/// Adds what would make a run fail to `problems`, and returns the published tables as each rule sees them.
std::vector<const SourceTable*> check_source(Catalog& catalog, Problems& problems);

}  // namespace rh::postgres
