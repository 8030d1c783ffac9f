#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "targets/sql/table_info.hpp"

namespace rh::sql {

enum class Verb : char {
    Insert,
    Update,
    UpdateOne,
    Remove,
    RemoveOne,
    Find,
    FindShared,
    FindExclusive,
    Count,
    CountAlike,  ///< Compares as the table's unique indexes do, which may ignore case.
    Scan,
};

/// A shape is a byte of these bits for each column, and then the verb. It decides the whole text of a statement.
namespace part {
constexpr char equal = 1;
constexpr char null = 2;
constexpr char written = 4;
constexpr char order = 8;
constexpr char above = 16;
constexpr char kept = 32;  ///< It cannot be set, so it must have the new value already.
}  // namespace part

struct Parameter {
    enum class From : std::uint8_t { Match, Values, Above, Limit };

    From from = From::Match;
    std::uint32_t column = 0;
};

struct TableSql {
    std::string text;
    std::vector<Parameter> parameters;
};

/// Only an insert can have several `rows`.
TableSql write_table_sql(const SqlTableInfo& layout, const std::string& shape, std::size_t rows = 1);

}  // namespace rh::sql
