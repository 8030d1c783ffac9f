#include "mapping/names/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"

namespace rh {

std::string spelling_in(const Table& existing, const std::string& name, const TableRule& rule) {
    if (std::ranges::count(rule.columns, name, &ColumnRule::target) > 0) return name;
    std::vector<std::string> others;
    for (const Column& column : existing.columns) {
        if (column.name == name) return name;
        if (equal_ignoring_case(column.name, name)) others.push_back(column.name);
    }
    if (others.size() < 2) return others.empty() ? name : others.front();
    fail_usage(rule.place, fmt::format("the column {} could be any of {} in {}", name, join(others), existing.name),
               fmt::format("choose one, as in `columns: {{{}: {}}}`", others.front(), name));
}

void respell(Column& column, const std::string& name) {
    if (column.name == name) return;
    std::erase(column.former_names, name);
    column.former_names.push_back(std::exchange(column.name, name));
}

}  // namespace rh
