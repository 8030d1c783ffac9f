#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/read/reader.hpp"
#include "model/table.hpp"

/// Table definitions: what `schema:` holds or points to. A definition does not name its table.
namespace rh {

/// `node` is a definition, or the path of a file that holds one. Nothing where its columns cannot be told.
std::optional<Table> read_definition(Reader& reader, const Node& node);

/// A list of columns, as under `add_columns`.
std::vector<Column> read_columns(Reader& reader, const Node& node);

/// The key and the columns of `table` as a file that `read_definition` reads back the same. Each line starts with
/// `indent`.
std::string definition_as_yaml(const Table& table, std::string_view indent = {});

}  // namespace rh
