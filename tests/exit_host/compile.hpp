#pragma once

#include "harness/check.hpp"
#include "harness/process.hpp"

namespace rig {

/// Builds a library in `scratch` as a user would, with every warning an error, and returns its path.
inline std::string compile(const harness::Scratch& scratch, const std::string& library,
                           const std::vector<std::string>& arguments) {
    const bool is_cpp = arguments.front().ends_with(".cpp");
    std::vector<std::string> command = {is_cpp ? CXX_COMPILER : C_COMPILER, is_cpp ? "-std=gnu++17" : "-std=c99"};
    command.insert(command.end(), {"-shared", "-fPIC", "-Wall", "-Wextra", "-pedantic", "-Werror", "-o", library,
                                   "-I" + harness::source_path("runtime/include")});
    command.insert(command.end(), arguments.begin(), arguments.end());
    const harness::Finished built = harness::run(command, {.folder = scratch.folder()});
    REQUIRE_MESSAGE(built.status == 0, built.err);
    return scratch.path(library);
}

}  // namespace rig
