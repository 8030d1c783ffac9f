#pragma once

#include <string>

#include "model/table.hpp"
#include "model/value.hpp"

namespace rh {

enum class BytesAs { Hex, Base64 };  ///< Hex digits follow `\x`.

/// A row as a JSON object for people to read. Absent columns are left out.
std::string row_as_json(const Table& table, Row row, BytesAs bytes_as = BytesAs::Hex);

}  // namespace rh
