#pragma once

#include <string>
#include <vector>

#include "model/table.hpp"

namespace rh::cli {

struct GuessedMask {
    std::string column;
    std::string method;
};

/// The columns whose names and types suggest personal data or a secret, each with a method that fits its type.
std::vector<GuessedMask> guess_masks(const Table& table);

}  // namespace rh::cli
