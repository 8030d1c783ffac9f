#include "cli/init/names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "state/own_table.hpp"
#include "support/text.hpp"

namespace rh::cli {
namespace {

std::string wanted_target(const Table& table, const std::vector<Table>& tables) {
    const auto namesakes = std::count_if(
        tables.begin(), tables.end(), [&](const Table& other) { return equal_ignoring_case(other.name, table.name); });
    std::string name = namesakes > 1 && !table.schema.empty() ? table.schema + "_" + table.name : table.name;
    // In `target`, a star stands for the table's name.
    std::replace(name.begin(), name.end(), '*', '_');
    const bool is_reserved = state::is_own_table(lower(name)) || lower(name).starts_with("sqlite_");
    return is_reserved ? "source_" + name : name;
}

}  // namespace

std::string Names::take(const std::string& wanted) {
    std::string name = wanted;
    for (int number = 2; !taken_.insert(lower(name)).second; ++number) name = fmt::format("{}_{}", wanted, number);
    return name;
}

std::vector<std::string> names_without_schemas(const std::vector<Table>& tables) {
    Names names;
    std::vector<std::string> targets;
    for (const Table& table : tables) targets.push_back(names.take(wanted_target(table, tables)));
    return targets;
}

}  // namespace rh::cli
