#pragma once

#include <string>

#include "mapping/project.hpp"

inline const std::string people = "id bigint, n bigint, email text";
inline const std::string masked = "exits: [{stock: mask, params: {columns: {email: redact}}}]";

/// An entry for the table `t`, which is refreshed from `t.csv`.
inline std::string entry(const std::string& keys = {}, const std::string& columns = people,
                         const std::string& key = "id") {
    return "{source: t, schema: " + script::definition(columns, key) + ", refresh: {csv: t.csv}, " + keys + "}";
}

inline std::string busy(const std::string& params) {
    return "exits: [{library: '" + harness::exit_library("compare_busy") + "', params: {" + params + "}}]";
}

/// Runs the program, checks its status, and returns its standard output.
inline std::string output_of(const harness::Project& project, const std::string& words, int status) {
    const harness::Finished finished = project.rowhook(words);
    CHECK_MESSAGE(finished.status == status, words, "\n", finished.out, finished.err);
    return finished.out;
}
