#include "apply/triggers/comparison.hpp"

#include <algorithm>
#include <utility>

#include "apply/commit/targets.hpp"
#include "apply/triggers/judge.hpp"
#include "formats/values/database_kinds.hpp"
#include "mapping/plan.hpp"
#include "ports/target_driver.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

bool refreshes_from_same_kind(const PipelineConfig& pipeline, std::size_t into) {
    const TargetDriver* const driver = pipeline.targets[into].driver;
    if (driver == nullptr || driver->is_local_file) return false;
    return std::any_of(pipeline.tables.begin(), pipeline.tables.end(), [&](const TableRule& rule) {
        return rule.into == into && rule.refresh && rule.refresh->family == driver->family;
    });
}

}  // namespace

TargetTables names_in(const PipelineConfig& pipeline, const std::vector<Target*>& targets) {
    TargetTables all;
    for (Target* target : targets) all.push_back(read_names(pipeline, all.size(), *target));
    return all;
}

TargetSurvey survey_target(const PipelineConfig& pipeline, std::size_t into, Target& target) {
    std::vector<std::string> named;
    for (const TableRule& rule : pipeline.tables) {
        if (rule.into == into && !rule.target.empty()) named.push_back(target_name(rule, named_by(rule)));
    }
    return target.survey(named);
}

ReactionComparison::ReactionComparison(const PipelineConfig& pipeline, const std::vector<Target*>& targets)
    : pipeline_(pipeline), sides_(targets.size()) {
    for (std::size_t into = 0; into < targets.size(); ++into)
        sides_[into].survey = survey_target(pipeline, into, *targets[into]);
    const bool has_any =
        std::any_of(sides_.begin(), sides_.end(), [](const Side& side) { return !side.survey.empty(); });
    if (has_any && pipeline.source && pipeline.source->driver != nullptr)
        source_ = pipeline.source->driver->survey(pipeline, names_in(pipeline, targets));
    for (std::size_t into = 0; into < targets.size(); ++into) {
        sides_[into].copies.emplace(pipeline, source_ ? &*source_ : nullptr,
                                    source_traits(pipeline).can_load
                                        ? state::load_known_copies(targets[into]->real(), pipeline.name)
                                        : state::KnownCopies());
    }
    if (!has_any) return;
    if (source_) {
        for (const Feed& feed : source_->feeds) add(feed, *targets[pipeline.tables[feed.rule].into]);
        return;
    }
    for (std::size_t index = 0; index < pipeline.tables.size(); ++index) {
        const TableRule& rule = pipeline.tables[index];
        Table source = named_by(rule);
        place_in_target(rule, source, has_schemas(pipeline), targets[rule.into]->namespaces());
        const std::string target = target_name(rule, source);
        if (is_glob(rule.source) && is_glob(target)) {
            add_matching_sequences(rule);
        } else {
            add(other_feeds_.emplace_back(Feed{index, source, source.qualified_name(), target}), *targets[rule.into]);
        }
    }
}

/// A run that was killed may have written tables that this one sees no change of.
void ReactionComparison::add_matching_sequences(const TableRule& rule) {
    Side& side = sides_[rule.into];
    for (const std::string& table : side.survey.numbered) {
        if (matches_glob(named_by(rule).name, bare_name(table))) side.guessed_numbered.insert(table);
    }
}

bool ReactionComparison::knows(const SourceTable& table) const {
    return known_.contains({table.rule, target_name(pipeline_.tables[table.rule], table)});
}

std::string ReactionComparison::add(const Feed& feed, Target& target) {
    known_.emplace(feed.rule, feed.target);
    Side& side = sides_[pipeline_.tables[feed.rule].into];
    if (side.survey.empty()) return {};
    std::string table;
    try {
        table = target.identify(feed.target);
    } catch (const Error& error) {
        // A name that the target cannot have is refused when a change for it comes, and none may.
        if (error.failure().fault != Fault::Usage) throw;
        return {};
    }
    side.copies->add(table, feed);
    if (side.survey.numbered.contains(table)) side.numbered.insert(feed.target);
    return table;
}

bool ReactionComparison::add(const SourceTable& table, Target& target) {
    const TableRule& rule = pipeline_.tables[table.rule];
    const std::string name =
        add(other_feeds_.emplace_back(
                Feed{table.rule, {table.schema, table.name}, table.qualified_name(), target_name(rule, table)}),
            target);
    const std::vector<Reaction>& reactions = sides_[rule.into].survey.reactions;
    return std::any_of(reactions.begin(), reactions.end(), [&](const Reaction& each) { return each.table == name; });
}

void ReactionComparison::judge(std::string_view database_kind, Problems& problems) {
    for (std::size_t into = 0; into < sides_.size(); ++into) {
        Side& side = sides_[into];
        const TargetConfig& target = pipeline_.targets[into];
        const bool is_same_kind =
            database_kinds::may_be(database_kind, target.type) || refreshes_from_same_kind(pipeline_, into);
        side.verdict = judge_triggers(target, side.survey, *side.copies, is_same_kind,
                                      database_kinds::logs_cascades(database_kind), problems);
        judge_row_security(target, side.survey, *side.copies, problems);
    }
}

void check_triggers(const Catalog& catalog, const std::vector<Target*>& targets,
                    const std::vector<const SourceTable*>& tables, Problems& problems) {
    const PipelineConfig& pipeline = catalog.pipeline();
    ReactionComparison comparison(pipeline, targets);
    for (const SourceTable* table : tables) {
        if (!comparison.knows(*table)) comparison.add(*table, *targets[pipeline.tables[table->rule].into]);
    }
    comparison.judge(catalog.database_kind(), problems);
    for (std::size_t into = 0; into < targets.size(); ++into) {
        const ReactionComparison::Side& side = comparison.side(into);
        targets[into]->set_quiet_tables(side.verdict);
        warn_of_quiet_reactions(pipeline.targets[into], side.survey, *side.copies, side.verdict, problems);
        warn_of_former_copies(pipeline.targets[into], side.survey, *side.copies, side.verdict, problems);
        warn_of_frozen_tables(pipeline.targets[into], side.survey, *side.copies, side.verdict, problems);
        for (const std::string& table : side.numbered) {
            for (Failure& failure : targets[into]->advance_sequences(table, true)) {
                failure.place = pipeline.targets[into].place;
                failure.cause += ", so a run that leaves it behind them will end with an error";
                problems.warnings.push_back(std::move(failure));
            }
        }
    }
}

}  // namespace rh
