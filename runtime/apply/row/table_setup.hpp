#pragma once

#include <optional>

#include "apply/commit/target_transaction.hpp"
#include "apply/row/table_plan.hpp"

namespace rh {

/// Makes the target's table hold every column of `wanted`, by creating it or adding to it.
void create_or_extend(TargetTransaction& target, const Table& wanted, const std::optional<TableFacts>& existing);

/// Gives the columns of a route, or of an exit's table such as a history, the names that the target's own now have.
void follow_renamed_columns(TargetTransaction& target, const Table& wanted);

/// Creates or alters the table of a plan, and returns it.
Table set_up_table(TargetTransaction& target, const TableRule& rule, const TablePlan& plan);

/// Creates or alters the table of a plan, those that its exits declare, and that of conflicts where it has a rule.
/// Returns the ones that exits can emit to.
std::vector<Table> set_up_tables(TargetTransaction& target, const TableRule& rule, const TablePlan& plan,
                                 const Exits& exits);

/// Has the session start again where the table that it would create has a namesake in another case, which the target
/// did not have at the start.
void require_no_new_namesake(TargetTransaction& target, const TableRule& rule, const TablePlan& plan);

}  // namespace rh
