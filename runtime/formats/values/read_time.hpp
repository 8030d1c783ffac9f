#pragma once

#include <string_view>

#include "formats/values/read_value.hpp"

/// Dates and times in the spellings of change streams. Results are text for `conform`, and failures are RHDATA.
namespace rh {

/// A count of days or ticks as a value of `kind`. The unit is the wire type's, else the column's.
std::string_view time_from_number(const RawField& field, TypeKind kind, const Reading& reading);

/// Debezium's marks of infinity, where it has written them as dates. Other text comes back as it is.
std::string_view from_iso_mark(std::string_view text, TypeKind kind, Arena& arena);

/// Rewrites PostgreSQL's date styles other than ISO. Other text comes back as it is.
std::string_view from_date_style(std::string_view text, const Reading& reading);

}  // namespace rh
