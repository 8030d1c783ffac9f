#pragma once

#include <optional>
#include <string>

#include "config/table_rule.hpp"
#include "ports/target.hpp"

namespace rh {

/// Rows that hold rows of another table as JSON, which no refresh rewrites.
struct RowDocuments {
    std::string table;
    std::string condition;  ///< SQL that selects them.
};

/// Those that the entry's outbox or `rowhook_conflicts` has of the target table `name`, if there are any.
std::optional<RowDocuments> row_documents_of(const std::string& name, const TableRule& rule, Target& target);

}  // namespace rh
