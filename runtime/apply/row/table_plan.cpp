#include "apply/row/table_plan.hpp"

#include <algorithm>

#include "config/table_names.hpp"
#include "mapping/mapping.hpp"
#include "state/own_table.hpp"

namespace rh {

TablePlan::TablePlan(Runtime& runtime, const PipelineConfig& pipeline, const SourceTable& source, Target& target,
                     Exits& exits, const TablePlan* previous)
    : TablePlan(runtime, pipeline, source, target.describe(target_name(pipeline.tables[source.rule], source)),
                target.traits(), exits, previous) {}

TablePlan::TablePlan(Runtime& runtime, const PipelineConfig& pipeline, const SourceTable& source,
                     std::optional<TableFacts> in_target, const TargetTraits& traits, Exits& exits,
                     const TablePlan* previous)
    : existing(std::move(in_target)), schema(target_schema(pipeline.tables[source.rule], source)) {
    const TableRule& rule = pipeline.tables[source.rule];
    const Plan plan = plan_target(rule, source);
    if (state::is_own_table(plan.name)) {
        fail_usage(rule.place, "the name " + plan.name + " is kept for the runtime's own tables",
                   "give the table another `target`");
    }
    shape = fit_to_target(rule, source, plan, existing, traits, previous != nullptr ? &previous->shape.final : nullptr);

    for (const std::string& former : source.former_names) {
        Table named = split_name(former);
        named.keeps_schema = source.keeps_schema;
        former_targets.push_back(target_name(rule, named));
    }

    if (exits.empty() && !rule.exits.empty()) {
        Exits created;
        ExitSetup setup{pipeline, rule, source, shape.final, classic_tables(rule)};
        if (existing) setup.unique_indexes = existing->unique_indexes;
        for (const ExitConfig& exit : rule.exits) created.push_back(runtime.library(exit).create(setup));
        exits = std::move(created);
    }
    const bool has_judge =
        std::any_of(exits.begin(), exits.end(), [](const auto& exit) { return exit->traits().settles_conflicts; });
    if (rule.conflict.kind == ConflictRule::Kind::Exit && !has_judge) {
        fail_usage(rule.place, "`conflict: exit` is set, but no exit of the table has `on_conflict`",
                   "implement it in a native exit, or choose another rule");
    }
    check_mapping(rule, shape.final);
    images.emplace(rule, source, shape, pipeline.source_id);
}

TableFacts TablePlan::facts() const {
    if (existing) return *existing;
    return {.is_referenced = false, .has_triggers = false, .has_checks = false, .has_other_uniqueness = false};
}

Table TablePlan::stored_table(const TableRule& rule) const {
    Table stored = shape.final;
    if (!has_one_row_a_key(rule.mapping)) stored.key.clear();
    return stored;
}

}  // namespace rh
