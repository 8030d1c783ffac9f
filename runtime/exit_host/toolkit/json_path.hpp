#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rh::exits {

/// The part of SQL/JSON's path language that has no filters: `$.a."b c"[0].*[*]`.
struct JsonPath {
    struct Step {
        bool is_into_array = false;
        std::optional<std::string> name;  ///< With neither of these it is a wildcard.
        std::optional<std::size_t> index;
    };

    /// It throws the row failure RHEXIT.
    explicit JsonPath(std::string_view text);

    std::vector<Step> steps;
};

}  // namespace rh::exits
