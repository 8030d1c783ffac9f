#pragma once

#include <optional>
#include <vector>

#include "mapping/plan.hpp"
#include "ports/target.hpp"

namespace rh {

/// A plan fitted to the table that the target has: the final image, and how each of its columns is filled.
struct TargetMapping {
    /// Its key is what finds a row, which need not be the target's primary key.
    Table final;
    /// The planned columns that are written, each with its index in `final`.
    std::vector<std::pair<std::size_t, PlannedColumn>> fills;
    /// Columns of `final` whose type the target's table must be given.
    std::vector<std::size_t> widened;
    /// The target itself refuses a second row with the same key.
    bool key_is_enforced = false;
};

/// Fits `plan` to `existing`. Columns of `previous` keep their places, so that exits' handles stay right.
///
/// It applies `new_columns`: under `stop` a source column that the definition or the target lacks throws RHNEWCOL.
TargetMapping fit_to_target(const TableRule& rule, const Table& source, const Plan& plan,
                            const std::optional<TableFacts>& existing, const TargetTraits& traits,
                            const Table* previous);

/// The column of `table` that the target takes `name` for.
std::optional<std::size_t> find_as_target_does(const Table& table, std::string_view name, const TargetTraits& traits);

}  // namespace rh
