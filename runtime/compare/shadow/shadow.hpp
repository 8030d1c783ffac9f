#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "apply/runtime.hpp"

namespace rh::comparison {

/// One part of a change's result: `result`, `write`, a column, or a value that an exit emits.
struct DifferentField {
    std::string name;
    /// As JSON; empty where that side has none.
    std::string present;
    std::string candidate;
    bool is_row_value = true;
};

struct DifferentChange {
    std::uint64_t order = 0;
    std::string position;
    std::string operation;
    std::vector<DifferentField> fields;
};

struct ShadowedTable {
    std::string source;
    std::string target;
    std::uint64_t changes = 0;
    std::uint64_t differing = 0;
    std::map<std::string, std::uint64_t> differing_fields;
    std::vector<DifferentChange> examples;
    std::set<std::string> unstable_fields;
    std::set<std::string> caveats;
};

struct ShadowSide {
    const Config& config;
    const PipelineConfig& pipeline;
};

struct ShadowRequest {
    TableChoice is_chosen;
    std::string changes;  ///< A file to read from its start, in place of the source.
    Duration wait{};      ///< How long changes may gather before they are read.
    std::vector<std::string> ignored_columns;
    std::size_t most_examples = 0;
};

/// Takes the present subscription's pending changes through both sides, and compares their results.
std::vector<ShadowedTable> shadow(const ShadowSide& present, const ShadowSide& candidate, const RunOptions& options,
                                  const ShadowRequest& request);

}  // namespace rh::comparison
