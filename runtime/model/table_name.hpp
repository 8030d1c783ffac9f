#pragma once

#include <string_view>

#include "support/text.hpp"

namespace rh {

/// Whether two names in a target can mean one table: a schema can be left out, and case need not count.
inline bool may_name_one_table(std::string_view a, std::string_view b) {
    const auto without_schema = [](std::string_view name) { return name.substr(name.rfind('.') + 1); };
    return equal_ignoring_case(without_schema(a), without_schema(b));
}

}  // namespace rh
