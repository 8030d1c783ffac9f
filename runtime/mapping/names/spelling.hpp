#pragma once

#include <string>

#include "config/table_rule.hpp"

/// A column finds one in the target whose name differs only in case, as `HOLDER` finds `holder`.
namespace rh {

/// The name under which `existing` has a column: `name` itself, unless that is missing and one other spelling is there.
/// A name that the rule gives under `columns` is taken as it is. Throws where two spellings are there.
std::string spelling_in(const Table& existing, const std::string& name, const TableRule& rule);

/// Rules and exits still find the column by the name that it had.
void respell(Column& column, const std::string& name);

}  // namespace rh
