#pragma once

#include "targets/sql/dialect.hpp"

namespace rh::postgres {

const SqlDialect& sql_dialect();

}  // namespace rh::postgres
