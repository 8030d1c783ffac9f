#pragma once

#include <optional>
#include <string>

#include "model/batch.hpp"
#include "model/identity/table_identity.hpp"

/// An identity is stored as JSON, in the second line of the `state` of its table's bookmark.
namespace rh::postgres {

std::string identity_line(const TableIdentity& identity);
/// Nothing for the stream's bookmark, and for one that format 1 wrote.
std::optional<TableIdentity> identity_in(const Bookmark& bookmark);

}  // namespace rh::postgres
