#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "apply/privacy/linked_keys.hpp"
#include "apply/privacy/table_privacy.hpp"

namespace rh {

/// What can be told of a pipeline's privacy before any change, for `check` and a start. It writes nothing, and leaves
/// the records that a start should store in the runtime.
class PrivacyCheck {
public:
    /// What has told of a table.
    struct Witness {
        bool is_catalog = false;
        bool awaits_load = false;
        bool keeps_rows = false;
        /// The columns that sampled changes had, which can be long past; null where there was no sample.
        const std::set<std::size_t>* sampled = nullptr;
    };

    /// Unless it `streams`, the tables are about to be refreshed.
    PrivacyCheck(Runtime& runtime, const PipelineConfig& pipeline, const std::vector<Target*>& targets,
                 const TargetTables& tables, Problems& problems, bool streams);

    /// Returns the table's coverage, if an entry protects it, its own has `clear`, or the pipeline is strict.
    std::vector<Coverage> check_table(const SourceTable& source, const TablePlan& plan, const Exits& exits,
                                      const Witness& witness);
    /// Checks the tables that nothing has told of, and what concerns several.
    void finish(bool has_asked_source);

private:
    void hold_against_record(const SourceTable& source, const TablePlan& plan, const Exits& exits,
                             const Witness& witness);
    void check_exclusions_of_globs();

    Runtime& runtime_;
    const PipelineConfig& pipeline_;
    const std::vector<Target*>& targets_;
    const TargetTables& tables_;
    Problems& problems_;
    const bool streams_;

    std::vector<std::map<std::string, std::vector<state::TableRecord>>> records_;  ///< For each target, by table.
    std::set<std::pair<const TableRule*, std::string>> judged_;
    std::map<const TableRule*, std::set<std::string>> unmet_exclusions_;
    FinalTables finals_;
};

/// Throws where rows that `verify` has made of a source table must not be written into the target.
void require_safe_repair(Runtime& runtime, const PipelineConfig& pipeline, const SourceTable& source, Target& target);

}  // namespace rh
