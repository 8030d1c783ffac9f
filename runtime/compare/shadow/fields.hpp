#pragma once

#include <vector>

#include "compare/dry_run/dry_run.hpp"

namespace rh::comparison {

/// The name of a field that holds a row's value starts with a mark, so that no column is taken for another field.
namespace field {
constexpr std::string_view result = "result";
constexpr char column_mark = '.';
}  // namespace field

/// A change's result as named values, so that results with other columns can be compared. What is absent is left out.
/// `rule` is as the user wrote it. The names and values last as long as `result` and `arena`.
void list_fields(const Change& change, const Result& result, const TableRule* rule, Arena& arena,
                 std::vector<NamedValue>& fields);

}  // namespace rh::comparison
