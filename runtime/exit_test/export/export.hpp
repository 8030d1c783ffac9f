#pragma once

#include <string>
#include <vector>

#include "config/config.hpp"
#include "state/stops.hpp"

/// Turns a failure of a run into a case file. Nothing here changes a source or a target.
namespace rh::exit_test {

struct FailedChange {
    /// As `store_change` writes it: the change, or all that its source transaction has for its table.
    std::vector<std::string> stored;
    bool is_transaction = false;
    std::vector<std::string> earlier;  ///< Those before it that the targets have not committed.
    std::string target_table;
    std::string code;
};

/// Reads the source again from the bookmarks, as far as the change that stopped the subscription.
FailedChange find_stopped(const Config& config, const PipelineConfig& pipeline, const state::Stop& stop);

/// It warns where the case that it returns does not fail as the change did. Unless `with_values`, masked and excluded
/// columns get stand-ins, and a change whose exit may hide values is refused.
std::string export_case(const Config& config, const PipelineConfig& pipeline, const FailedChange& failed,
                        bool with_values);

}  // namespace rh::exit_test
