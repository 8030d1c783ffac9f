#pragma once

#include <string>
#include <vector>

#include "ports/target.hpp"
#include "targets/postgres/session.hpp"

namespace rh::postgres {

TargetSurvey survey_of(Session& session);

/// As `Target::advance_sequences`.
std::vector<Failure> advance_sequences_of(Session& session, const std::string& quoted_name, bool only_asks);

}  // namespace rh::postgres
