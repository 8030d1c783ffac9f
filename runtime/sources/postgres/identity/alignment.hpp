#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/identity/table_identity.hpp"

namespace rh::postgres {

/// Tells which of a table's columns a Relation message means. The message has only the names of its own time, but it
/// lists the columns by number, and a settled column is in all of them. So the names matter only to tell which of the
/// added and the dropped columns were there.
///
/// It returns an index into `columns` for each name, or their count for a column that came and went unseen. It returns
/// nothing where no reading fits or several do. A partition whose
/// columns are in an order of their own is read by its names alone.
std::optional<std::vector<std::size_t>> align(std::span<const std::string> names,
                                              std::span<const ColumnIdentity> columns, bool is_reordered);

}  // namespace rh::postgres
