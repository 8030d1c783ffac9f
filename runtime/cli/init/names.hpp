#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/table.hpp"

namespace rh::cli {

/// Gives out names that differ from each other in more than letter case, as SQLite and some file systems need.
class Names {
public:
    std::string take(const std::string& wanted);

private:
    std::set<std::string> taken_;
};

/// A name for each table in a target that has no schemas. A table keeps its own wherever it can.
std::vector<std::string> names_without_schemas(const std::vector<Table>& tables);

}  // namespace rh::cli
