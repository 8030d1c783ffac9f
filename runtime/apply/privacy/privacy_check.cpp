#include "apply/privacy/privacy_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/copies.hpp"
#include "support/log_setup.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

/// Any source can send a snapshot, so this is refused whether or not a load is due.
std::optional<Failure> bypassed_exit(const TableRule& rule) {
    for (const ExitConfig& exit : rule.exits) {
        if (!exit.bypass_refresh || !may_hide_values(exit)) continue;
        return Failure{Fault::Usage, code::config,
                       fmt::format("the exit {} may hide values of {}, but would not see the rows of a load, a "
                                   "refresh or a repair",
                                   exit.name, rule.source),
                       "take `on_refresh: bypass` off it, or give it `protects: false` if it hides nothing",
                       exit.place};
    }
    return std::nullopt;
}

}  // namespace

PrivacyCheck::PrivacyCheck(Runtime& runtime, const PipelineConfig& pipeline, const std::vector<Target*>& targets,
                           const TargetTables& tables, Problems& problems, bool streams)
    : runtime_(runtime),
      pipeline_(pipeline),
      targets_(targets),
      tables_(tables),
      problems_(problems),
      streams_(streams) {
    for (Target* target : targets) {
        runtime.first_records[&pipeline.targets[records_.size()]].clear();
        auto& by_table = records_.emplace_back();
        for (state::TableRecord& record : state::ColumnTable(*target, pipeline.name).load_all())
            by_table[record.target].push_back(std::move(record));
    }
}

std::vector<Coverage> PrivacyCheck::check_table(const SourceTable& source, const TablePlan& plan, const Exits& exits,
                                                const Witness& witness) {
    const TableRule& rule = pipeline_.tables[source.rule];
    const bool is_only_sampled =
        !witness.is_catalog && witness.sampled != nullptr && (!rule.schema || is_glob(rule.source));
    const std::vector<const TableRule*> hiders = entries_hiding(pipeline_, rule, source);
    for (const TableRule* hider : hiders) {
        if (std::optional<Failure> copy = bare_copy(rule, *hider, source)) problems_.errors.push_back(std::move(*copy));
    }
    if (!is_only_sampled) hold_against_record(source, plan, exits, witness);
    if (!is_protected(rule) && !pipeline_.is_privacy_strict && hiders.empty() && rule.clear.empty()) return {};
    finals_[{source.rule, target_name(rule, source)}] = plan.shape.final;

    const std::vector<Handling> handlings = handlings_of(rule, source, plan.shape);
    std::vector<Coverage> coverage;
    std::vector<std::string> undeclared;
    for (std::size_t column = 0; column < source.columns.size(); ++column) {
        // A version also has the columns that only the target has told of.
        if (is_only_sampled && !rule.schema && !witness.sampled->contains(column)) continue;
        if (coverage.emplace_back(coverage_of(rule, source, column, handlings)).treatment == "undeclared")
            undeclared.push_back(source.columns[column].name);
    }
    if (pipeline_.is_privacy_strict && !undeclared.empty())
        problems_.errors.push_back(undeclared_failure(rule, source, join(undeclared)));
    return coverage;
}

void PrivacyCheck::hold_against_record(const SourceTable& source, const TablePlan& plan, const Exits& exits,
                                       const Witness& witness) {
    const TableRule& rule = pipeline_.tables[source.rule];
    Target& target = *targets_[rule.into];
    const std::string name = target.namespaces().identity(target_name(rule, source));
    judged_.emplace(&rule, name);
    const TablePrivacy table(runtime_, pipeline_, source, plan, target, records_[rule.into][name],
                             {witness.is_catalog ? Sight::Kind::Catalog : Sight::Kind::Rules});
    if (witness.is_catalog && is_glob(rule.source)) {
        std::erase_if(unmet_exclusions_.try_emplace(&rule, rule.exclude.begin(), rule.exclude.end()).first->second,
                      [&](const std::string& column) { return source.find(column).has_value(); });
    }
    // Today's catalog is ahead of a migration that is yet to be followed.
    const bool may_be_followed = rule.schema_changes == SchemaChanges::Follow && table.stored() && !witness.awaits_load;
    const std::optional<Failure> lost = table.lost_column();
    std::optional<Failure> added = table.new_columns();
    if (lost) (may_be_followed ? problems_.warnings : problems_.errors).push_back(*lost);
    if (added) added->fault = Fault::Usage;
    if (added) (witness.awaits_load ? problems_.errors : problems_.warnings).push_back(*added);
    // A load that clears the table mends this, and one that does not is stopped at its first row.
    const std::optional<Failure> changed = table.changed_rule(tables_of(exits));
    if (changed && streams_ && (!witness.awaits_load || witness.keeps_rows)) problems_.errors.push_back(*changed);
    if (!witness.is_catalog || changed || lost || (added && may_be_followed)) return;
    if (state::TableRecord next = table.next_record(); next != table.stored())
        runtime_.first_records[&pipeline_.targets[rule.into]].push_back({table.stored(), std::move(next)});
}

void PrivacyCheck::check_exclusions_of_globs() {
    for (const auto& [rule, names] : unmet_exclusions_) {
        for (const std::string& name : names) {
            (rule->schema_changes == SchemaChanges::Follow ? problems_.warnings : problems_.errors)
                .push_back({Fault::Usage, code::config,
                            fmt::format("`exclude` names {}, which no table of this entry has", name),
                            "correct the name", rule->place});
        }
    }
}

void PrivacyCheck::finish(bool has_asked_source) {
    for (const TableRule& rule : pipeline_.tables) {
        if (std::optional<Failure> bypass = bypassed_exit(rule)) problems_.errors.push_back(std::move(*bypass));
    }
    check_exclusions_of_globs();
    if (has_asked_source) check_linked_keys(pipeline_, targets_, tables_, finals_, problems_);
    if (!streams_ || source_traits(pipeline_).can_load) return;
    for (std::size_t into = 0; into < targets_.size(); ++into) {
        std::vector<state::TableRecord> all;
        for (const auto& [name, records] : records_[into]) all.insert(all.end(), records.begin(), records.end());
        for (const Destination& each : destinations_in(pipeline_, into, tables_[into], all)) {
            const state::TableRecord* const stored = find_record(records_[into][each.blank.target], each.blank);
            if (judged_.contains({each.rule, each.blank.target})) continue;
            if (auto changed = TablePrivacy(runtime_, pipeline_, each, *targets_[into], stored).changed_rule())
                problems_.errors.push_back(std::move(*changed));
        }
    }
}

void require_safe_repair(Runtime& runtime, const PipelineConfig& pipeline, const SourceTable& source, Target& target) {
    const TableRule& rule = pipeline.tables[source.rule];
    if (std::optional<Failure> bypass = bypassed_exit(rule)) throw Error(std::move(*bypass));
    const log::Muted muted;
    Exits exits;
    const TablePlan plan(runtime, pipeline, source, target, exits, nullptr);
    const TablePrivacy table(runtime, pipeline, source, plan, target,
                             state::ColumnTable(target, pipeline.name).load(target_name(rule, source)),
                             {Sight::Kind::Catalog});
    // A file or a query can rightly leave out what the stream has.
    for (const std::optional<Failure>& failure :
         {table.undeclared_columns(), table.new_columns(),
          rule.refresh && table.stored() ? std::nullopt : table.lost_column(), table.changed_rule(tables_of(exits))}) {
        if (failure) throw Error(*failure);
    }
}

}  // namespace rh
