#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/table_names.hpp"
#include "config/table_rule.hpp"
#include "ports/exit.hpp"

namespace rh {

/// A column of the final image, and where its value comes from.
struct PlannedColumn {
    enum class From { Nothing, Source, Constant, Journal };

    Column column;
    From from = From::Nothing;
    std::size_t source = 0;
    std::optional<std::string> constant;
    JournalField journal = JournalField::Timestamp;
};

/// What a rule makes of a source table, before any target has been looked at.
struct Plan {
    std::string name;
    std::vector<PlannedColumn> columns;
    /// The rule's `key`, or else the source's where all of it is mapped.
    std::optional<std::vector<std::string>> key;

    [[nodiscard]] Table table() const;
};

/// The column in which the `audit` mapping says what a row records.
constexpr const char* audit_entry_type = "entry_type";

Plan plan_target(const TableRule& rule, const Table& source);

/// Nothing for a rule with no `schema`.
std::optional<ClassicTables> classic_tables(const TableRule& rule);

/// Whether a key names one row of the target, so that a created table has it as its primary key.
bool has_one_row_a_key(MappingKind mapping);
bool is_consolidation(MappingKind mapping);

}  // namespace rh
