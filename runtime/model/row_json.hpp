#pragma once

#include <string>

#include "model/table.hpp"
#include "model/value.hpp"

namespace rh {

/// A row as a JSON object for people to read: absent columns are left out, and binary is `\x` and hex digits.
std::string row_as_json(const Table& table, Row row);

}  // namespace rh
