#pragma once

#include "ports/target.hpp"
#include "targets/sqlite/connection.hpp"

namespace rh::sqlite {

/// Tables are named in lower case. None is numbered: SQLite itself looks past the largest key.
TargetSurvey survey_of(Connection& connection);

}  // namespace rh::sqlite
