#pragma once

#include <string>

#include "targets/sql/table_info.hpp"

namespace rh::sqlite {

/// What SQLite converts a column's values to where it can. INTEGER affinity stores as NUMERIC does.
enum class Affinity { None, Text, Numeric, Real };

Affinity affinity_of(const std::string& declared, bool strict);

/// A declared type whose affinity keeps every value of `type`, and which `type_of` reads back.
std::string declare(const Type& type);
Type type_of(const std::string& declared);

/// Refuses the values of `column` that the affinity would change.
sql::Adapter affinity_adapter(const Column& column, const std::string& declared, Affinity affinity);

/// Tells the adapted values that a column is sure to take. A `strict` one takes only its own kind of value.
std::function<bool(Value)> sure_values(Affinity affinity, bool strict, const Type& declared);

}  // namespace rh::sqlite
