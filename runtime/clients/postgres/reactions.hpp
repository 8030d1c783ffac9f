#pragma once

#include <vector>

#include "clients/postgres/connection.hpp"
#include "model/reaction.hpp"

namespace rh::postgres {

/// The enabled triggers, rules, foreign keys and deferrable keys of the whole database. A table is `schema.name`.
std::vector<Reaction> read_reactions(Connection& connection);

}  // namespace rh::postgres
