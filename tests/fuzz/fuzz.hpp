#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <utility>

#include "model/types/conform.hpp"
#include "support/error.hpp"

/// Ends the process unless the condition holds, so that libFuzzer keeps the input.
#define EXPECT(...) fuzz::expect(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

/// Starts the body of a target. An exception that leaves it is a finding.
#define FUZZ(input)                                                                     \
    static void try_input(std::string_view);                                            \
    extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) { \
        try_input({reinterpret_cast<const char*>(data), size});                         \
        return 0;                                                                       \
    }                                                                                   \
    static void try_input(std::string_view(input))

namespace fuzz {

inline void expect(bool holds, const char* condition, const char* file, int line) {
    if (holds) return;
    std::fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    std::abort();
}

/// Removes from `input` what precedes the first `end`, and that too.
inline std::string_view take_until(std::string_view& input, char end) {
    const std::string_view part = input.substr(0, input.find(end));
    input.remove_prefix(part.size() == input.size() ? part.size() : part.size() + 1);
    return part;
}

/// What `action` returns, or nothing where it refuses its input as the product must: by an Error that gives a cause.
template <class Action>
auto unless_refused(Action action) -> std::optional<decltype(action())> {
    try {
        return action();
    } catch (const rh::Error& error) {
        EXPECT(!error.failure().code.empty() && !error.failure().cause.empty());
        return std::nullopt;
    }
}

/// A value that was accepted for a column is canonical: reading it again changes nothing.
inline void expect_canonical(rh::Value value, const rh::Column& column) {
    rh::Arena arena;
    EXPECT(rh::conform(value, column, arena) == value);
}

}  // namespace fuzz
