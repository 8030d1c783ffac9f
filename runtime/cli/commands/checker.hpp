#pragma once

#include <string>
#include <vector>

#include "apply/runtime.hpp"
#include "support/error.hpp"

namespace rh::cli {

/// How a table would be applied.
struct TableReading {
    std::string subscription;
    std::string source;
    std::string target;
    bool exists = false;
    MappingKind mapping = MappingKind::Standard;
    std::vector<std::string> key;
    std::vector<std::string> exits;
    ApplyMode mode = ApplyMode::Row;
    std::string why;
};

/// Tries all that a run of `map` would need, short of changing anything, and adds what would fail to `problems`.
std::vector<TableReading> check_pipeline(const Config& config, const PipelineConfig& pipeline, Problems& problems);
/// The same with the libraries that `runtime` has loaded.
std::vector<TableReading> check_pipeline(Runtime& runtime, const PipelineConfig& pipeline, Problems& problems);

}  // namespace rh::cli
