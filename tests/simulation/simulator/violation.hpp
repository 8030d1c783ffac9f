#pragma once

#include <stdexcept>

namespace sim {

/// A promise has been broken.
struct Violation : std::runtime_error {
    using std::runtime_error::runtime_error;
};

inline void insist(bool condition, const char* otherwise) {
    if (!condition) throw Violation(otherwise);
}

}  // namespace sim
