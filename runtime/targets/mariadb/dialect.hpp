#pragma once

#include "clients/mariadb/flavor.hpp"
#include "targets/sql/dialect.hpp"

namespace rh::mariadb {

/// The digits after the point in which `rh_add` is computed; 38 are left for before it.
constexpr unsigned sum_scale = 27;

const SqlDialect& sql_dialect(Flavor flavor);

std::string text_literal(const std::string& text);

}  // namespace rh::mariadb
