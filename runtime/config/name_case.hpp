#pragma once

#include <string>

#include "support/text.hpp"

namespace rh {

/// What a target's `name_case` does to the names that come from the source.
enum class NameCase { Keep, Lower, Upper };

inline std::string folded(const std::string& name, NameCase to) {
    return to == NameCase::Keep ? name : to == NameCase::Lower ? lower(name) : upper(name);
}

}  // namespace rh
