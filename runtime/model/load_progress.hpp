#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace rh {

/// How far the load or the refresh of one table has come.
struct LoadProgress {
    std::string table;  ///< Of the source.
    std::uint64_t rows = 0;
    std::optional<double> fraction;  ///< From 0 to 1. Nothing where the table's size is not known.
    std::optional<double> seconds_left;
};

}  // namespace rh
