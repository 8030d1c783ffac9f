#pragma once

#include <string>
#include <vector>

#include "apply/privacy/handling.hpp"
#include "apply/row/change_applier.hpp"
#include "apply/runtime.hpp"
#include "support/error.hpp"

/// The one set of checks behind `check`, a start and a reload. They change nothing.
///
/// An error is what is sure to fail, or could leave the target wrong. What only a later change can bring about, and
/// then stops the run at that change, is a warning.
namespace rh {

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
    std::vector<Coverage> coverage;  ///< Empty unless the table is protected, or privacy is strict.
};

/// Checks a pipeline on connections of its own, and adds advice on keys and types.
std::vector<TableReading> check_pipeline(Runtime& runtime, const PipelineConfig& pipeline, Problems& problems);

/// Checks a subscription that is about to be set up, and the nested maps, with what `applier` has read of the targets.
/// It logs the warnings and throws the error that matters most. Unless it `streams`, it is about to refresh.
void check_start(ChangeApplier& applier, bool streams);

/// Logs a few findings for each place, since one glob can have the same for hundreds of tables.
void log_briefly(const Problems& problems);

}  // namespace rh
