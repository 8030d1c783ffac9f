#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/json/json.hpp"
#include "formats/values/raw_change.hpp"

namespace rh {

/// The columns that the schema part of a Debezium record declares.
struct DebeziumSchema {
    DebeziumSchema(const Json& schema, WireTypes& types);

    /// Null for a column that it lacks. `position` is where to look first.
    [[nodiscard]] const WireType* find(std::string_view name, std::size_t position) const;

    std::vector<DeclaredColumn> fields;
    bool is_of_row = false;  ///< It declares a flattened row, and no envelope.
    std::string topic;       ///< That it is named after, which ends in the table's name; can be empty.
};

}  // namespace rh
