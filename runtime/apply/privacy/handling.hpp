#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/policy.hpp"
#include "mapping/target_mapping.hpp"
#include "state/columns.hpp"

namespace rh {

/// What an entry does with one column.
struct Handling {
    std::string name;  ///< As `state::ColumnRecord` has it.
    /// Undecided for a column that is neither written nor excluded.
    state::Treatment treatment = state::Treatment::Undecided;
    std::optional<std::size_t> source;  ///< Its index in the source table, where that has it.
    std::vector<MaskedColumn> masks;
    std::optional<Type> type;     ///< That which the mask sees, where it is known.
    bool has_other_fill = false;  ///< The entry, or an exit ahead of the mask, can fill it with no source column.

    [[nodiscard]] bool is_hidden() const { return treatment >= state::Treatment::Masked; }
};

/// One for each copy of a source column, for each that is not copied, and for each hidden name that is neither.
std::vector<Handling> handlings_of(const TableRule& rule, const Table& source, const TargetMapping& shape);
/// The same as far as the target's table tells, before the source has.
std::vector<Handling> handlings_of(const TableRule& rule, const Table& in_target, const TargetTraits& traits);

/// The masks that an entry has on a column of the target.
std::vector<MaskedColumn> masks_on(const TableRule& rule, const std::string& column);
/// The source columns that an entry masks or excludes.
std::vector<std::string> hidden_names(const TableRule& rule);

/// How a source column reaches the target, for an auditor.
struct Coverage {
    std::string column;
    std::string treatment;  ///< `masked`, `excluded`, `clear` or `undeclared`.
    std::string detail;     ///< A mask's method, or why the column is not copied.
};
/// `rule` must be that of the handlings. A column with two copies counts as the less hidden one.
Coverage coverage_of(const TableRule& rule, const Table& source, std::size_t column,
                     const std::vector<Handling>& handlings);

}  // namespace rh
