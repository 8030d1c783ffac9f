#pragma once

#include "exit_test/fixtures.hpp"

namespace rh::exit_test {

/// A copy of a configuration that is safe to try things with, and the same map in it.
struct HarmlessCopy {
    HarmlessCopy(const Config& original, const PipelineConfig& its_pipeline);

    Config config;
    const PipelineConfig* pipeline = nullptr;
};

/// What a change has shown of itself when it was tried again.
struct Trial {
    const TableRule& rule;
    const Change& change;
    const Observed& seen;
    bool is_refusal;  ///< The target refused the write.
};

/// The `setup` and the `given` that stand in for a target.
std::string target_as_yaml(Sandbox& sandbox, const Trial& trial);

/// The keys of a case file for a rule. They are copied from the configuration's text, so `${NAME}` stays so.
std::string rule_as_yaml(const Config& config, const PipelineConfig& pipeline, const SourceTable& table);

/// A row as a case writes it. With `marks_absent`, absent columns are the source's placeholders.
std::string row_as_yaml(const Table& table, Row row, bool marks_absent = false);

/// The change and its journal header, as keys of a case.
std::string change_as_yaml(const Change& change);

}  // namespace rh::exit_test
