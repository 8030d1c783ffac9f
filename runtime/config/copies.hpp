#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/pipeline_config.hpp"
#include "support/error.hpp"

/// The copies that entries make of a source column.
namespace rh {

/// The names that an entry's `columns` and `exclude` give it. A renamed column gives up its own.
std::vector<std::string> mapped_names(const TableRule& rule, const Column& column);

/// The entries that take a source table and mask or exclude columns. `rule` takes it, and can be among them.
std::vector<const TableRule*> entries_hiding(const PipelineConfig& pipeline, const TableRule& rule,
                                             const Table& source);

/// Where `rule` would copy a column that `hider` masks or excludes, with no mask and without listing it in `clear`.
/// Both take the same rows, and they can be one entry.
std::optional<Failure> bare_copy(const TableRule& rule, const TableRule& hider, const Table& source);

}  // namespace rh
