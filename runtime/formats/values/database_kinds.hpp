#pragma once

#include <string_view>

#include "formats/values/raw_change.hpp"

/// What follows from the kind of database that a stream's changes come from.
namespace rh::database_kinds {

/// Oracle, SQL Server or Db2, which are no targets.
inline constexpr char other[] = "other";
/// MySQL or MariaDB, and another kind beside it.
inline constexpr char mixed[] = "mixed";

/// Whether the rows that a foreign key's cascade changes are sure to be in the stream.
inline bool logs_cascades(std::string_view kind) {
    return kind == postgres || kind == other;
}

/// Whether the stream may have changes from the kind of database that a target of this `type` is.
inline bool may_be(std::string_view kind, std::string_view type) {
    return kind == type || (kind == mixed && (type == postgres || type == mariadb));
}

/// The kind of a stream once it has had a change of the kind `next`, which is not its kind so far.
inline const char* after(const char* so_far, const char* next) {
    return *so_far == '\0' || (logs_cascades(so_far) && logs_cascades(next)) ? next : mixed;
}

}  // namespace rh::database_kinds
