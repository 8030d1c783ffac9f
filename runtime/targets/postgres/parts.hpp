#pragma once

#include <string>

#include "targets/postgres/session.hpp"
#include "targets/sql/table_info.hpp"

namespace rh::postgres {

/// The server reads the bounds of a range and the fields of a composite as it reads any text, and rounds or cuts them.
/// This adds a check of each against its own type, at any depth. `bare_type` names the column's type.
sql::Adapter with_checked_parts(sql::Adapter fit, Session& session, const Column& column, const std::string& bare_type);

}  // namespace rh::postgres
