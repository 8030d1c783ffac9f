#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>

#include "support/error.hpp"

namespace harness {

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

/// The failure that `action` throws. The test fails where it throws none.
template <class Action>
rh::Failure failure_of(Action action) {
    try {
        action();
    } catch (const rh::Error& error) {
        return error.failure();
    }
    FAIL("nothing was thrown");
    return {};
}

}  // namespace harness

// The text is worked out once: it may run a program, and a check that fails inside a message deadlocks doctest.
#define CHECK_PRESENCE(is_there, text, part)                                                               \
    do {                                                                                                   \
        const std::string whole_text{std::string_view(text)};                                              \
        CHECK_MESSAGE(harness::contains(whole_text, part) == (is_there), "'", part, "' in: ", whole_text); \
    } while (false)
#define CHECK_CONTAINS(text, part) CHECK_PRESENCE(true, text, part)
#define CHECK_LACKS(text, part) CHECK_PRESENCE(false, text, part)
