#pragma once

#include <doctest/doctest.h>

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

#define CHECK_CONTAINS(text, part) CHECK_MESSAGE(harness::contains(text, part), "'", part, "' is not in: ", text)
#define CHECK_LACKS(text, part) CHECK_MESSAGE(!harness::contains(text, part), "'", part, "' is in: ", text)
