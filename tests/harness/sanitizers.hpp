#pragma once

#include <algorithm>

namespace harness {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#else
constexpr bool is_sanitized = false;
#endif

/// For a loop that starts many processes. A sanitizer slows each down, and its faults show in the first rounds.
constexpr int rounds(int usual) {
    return is_sanitized ? std::max(usual / 5, 1) : usual;
}

}  // namespace harness
