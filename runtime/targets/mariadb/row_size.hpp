#pragma once

#include <string>
#include <vector>

#include "targets/mariadb/types.hpp"

/// Both servers allow a row 65,535 bytes, and InnoDB allows it half a page. A string of up to 255 bytes always lies in
/// the page, while LONGTEXT and LONGBLOB can move out. So a wide table gets those in the place of its widest strings.
namespace rh::mariadb {

/// The types of a new table's columns.
std::vector<std::string> declare_row(const Table& table, Flavor flavor);

/// The type of a column outside the key that is added to a table, or takes the place of the one of its name.
std::string declare_beside(const Column& column, const std::vector<CatalogColumn>& present, Flavor flavor);

}  // namespace rh::mariadb
