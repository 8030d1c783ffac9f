#pragma once

#include "apply/row/table_plan.hpp"
#include "model/change.hpp"

namespace rh {

/// For a change with a `recurrence`: whether the table takes it. It stops the run where the table would count a change
/// twice.
bool takes_recurrence(const Change& change, const TableRule& rule, const TablePlan& plan);

}  // namespace rh
