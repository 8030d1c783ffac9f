#pragma once

#include <string>

#include "model/model.hpp"
#include "ports/target.hpp"

/// What a target has committed, in the form of `Model::tables`, with `rowhook_bookmarks` beside it.
namespace sim {

Tables committed_in(rh::Target& target);
/// It asks SQLite itself, which is several times quicker than the driver and cannot share a mistake with it.
Tables committed_in_sqlite(const std::string& path);

}  // namespace sim
