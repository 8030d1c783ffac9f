#pragma once

#include "ports/schema_review.hpp"
#include "sources/postgres/identity/source_catalog.hpp"
#include "sources/postgres/table_sync.hpp"

namespace rh::postgres {

/// The identity of a table that has none yet. It names the table's place in the target, as `sync` has it.
TableIdentity first_identity(const SourceCatalog& catalog, std::uint32_t id, const TableSync& sync,
                             const PipelineConfig& pipeline);

/// Why the columns of the table `id` may not be those that had their names in `stored`, a table whose place it has
/// taken. It is empty where they start with the same names and types in the same order, and the stored table, if the
/// catalog still has it, has passed none of those names to another column.
std::string doubt_of_columns(const TableIdentity& stored, std::uint32_t id, const SourceCatalog& catalog);

/// Compares a stored identity with the table `id` as it is now. `connection` is asked about new partitions.
///
/// The catalog tells the shape exactly, but of the rows only that they may have changed:
///
///     a new file and a new version of a column    ALTER TYPE ... USING, or a volatile default       Strong
///     a new file alone                            VACUUM FULL, TRUNCATE, or a time as UNLOGGED      Weak
///     a partition has left, or came with rows     DROP, DETACH, ATTACH                              Strong
///     a new version of its publishing             it may have been left out for a time              Strong
///     another table or column under the name      DROP and CREATE, or a swap                        Sure
Migration migration_of(const TableIdentity& stored, std::uint32_t id, const SourceCatalog& catalog,
                       Connection& connection, const TableRule& rule);

}  // namespace rh::postgres
