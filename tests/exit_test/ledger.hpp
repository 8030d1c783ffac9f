#pragma once

#include <string>

#include "harness/check.hpp"
#include "harness/project.hpp"

namespace authoring {

constexpr const char* entries = "{key: [id], columns: [{name: id, type: bigint}, {name: cents, type: bigint}]}";
constexpr const char* ledger_tables =
    "CREATE TABLE totals (cents bigint, seen bigint); CREATE TABLE log (cents bigint, nth bigint)";

inline std::string ledger_exit(const std::string& limit, const std::string& more = {}) {
    return "{library: " + harness::exit_library("authoring_ledger") + ", name: ledger, params: {limit: " + limit + "}" +
           more + "}";
}

/// A case file for the ledger, up to its `cases:`.
inline std::string ledger_file(const std::string& more = {}) {
    return std::string("schema: ") + entries + "\nexit: " + ledger_exit("100", more) + "\nsetup: " + ledger_tables +
           "\ngiven: {totals: [{cents: 0, seen: 0}]}\ncases:\n";
}

}  // namespace authoring
