#pragma once

#include "targets/sql/dialect.hpp"

namespace rh::sqlite {

const SqlDialect& sql_dialect();

}  // namespace rh::sqlite
