#include "apply/row/table_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/transactions/hearer.hpp"
#include "config/table_names.hpp"
#include "mapping/mapping.hpp"
#include "state/own_table.hpp"

namespace rh {
namespace {

/// A plan takes its types from the source and from the target, so this comes anew for each version.
void widen_for_exits(TablePlan& plan, const Exits& exits, const TargetTraits& traits) {
    for (const std::unique_ptr<Exit>& exit : exits) {
        for (const Column& wanted : exit->traits().widened) {
            const std::optional<std::size_t> index = plan.shape.final.find(wanted.name);
            if (!index) continue;
            Column& column = plan.shape.final.columns[*index];
            if (column.type.kind == TypeKind::Other) continue;
            column.type = widened(column.type, wanted.type);
            const auto present =
                plan.existing ? find_as_target_does(plan.existing->table, column.name, traits) : std::nullopt;
            if (!present || std::ranges::count(plan.shape.widened, *index) > 0) continue;
            const Type& had = plan.existing->table.columns[*present].type;
            // A target that enforces no types has room for any value that it stores in the same way.
            const bool is_stored_alike =
                had.kind == wanted.type.kind || had.is_text() || (had.is_integer() && wanted.type.is_integer());
            if (!holds(had, wanted.type) && (traits.enforces_types || !is_stored_alike))
                plan.shape.widened.push_back(*index);
        }
    }
}

/// Each target commits and rolls back by itself, and `on_commit` and `on_rollback` do not tell the exit which one has.
void refuse_gathering_across_targets(const PipelineConfig& pipeline, const TableRule& rule, const ExitConfig& exit,
                                     const ExitTraits& traits) {
    if (!traits.shares_state || !Hearer::gathers(traits)) return;
    for (const TableRule& other : pipeline.tables) {
        const auto twin = std::ranges::find(other.exits, exit.library, &ExitConfig::library);
        if (other.into == rule.into || twin == other.exits.end()) continue;
        fail_usage(
            exit.place,
            fmt::format("exit {} gathers and shares its state with the entry at {}, whose target {} commits "
                        "apart from {}",
                        exit.name, twin->place, pipeline.targets[other.into].name, pipeline.targets[rule.into].name),
            "use `after_commit` in place of `on_rollback`, or give each target its own copy of the library");
    }
}

/// The same columns in the same places. Nothing fills those that only the target table has, so they take NULL.
Plan plan_like(const TargetMapping& own, const std::string& name) {
    Plan plan{.name = name, .columns = std::vector<PlannedColumn>(own.final.columns.size()), .key = own.final.key};
    for (const auto& [index, fill] : own.fills) plan.columns[index] = fill;
    for (std::size_t index = 0; index < plan.columns.size(); ++index) {
        PlannedColumn& planned = plan.columns[index];
        planned.column = own.final.columns[index];
        planned.column.generated = Generated::No;
        if (planned.from == PlannedColumn::From::Nothing && std::ranges::count(own.final.key, planned.column.name) == 0)
            planned.column.nullable = true;
    }
    return plan;
}

}  // namespace

TablePlan::TablePlan(Runtime& runtime, const PipelineConfig& pipeline, const SourceTable& source, Target& target,
                     Exits& exits, const TablePlan* previous)
    : TablePlan(runtime, pipeline, source, target.describe(target_name(pipeline.tables[source.rule], source)), target,
                exits, previous) {}

TablePlan::TablePlan(Runtime& runtime, const PipelineConfig& pipeline, const SourceTable& source,
                     std::optional<TableFacts> in_target, Target& target, Exits& exits, const TablePlan* previous)
    : existing(std::move(in_target)), schema(target_schema(pipeline.tables[source.rule], source)) {
    const TableRule& rule = pipeline.tables[source.rule];
    const TargetTraits traits = target.traits();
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
        for (const std::string& route : rule.routes) {
            const TableFacts facts = target.describe(route).value_or(TableFacts());
            for (const std::vector<std::string>& index : facts.unique_indexes) setup.unique_indexes.push_back(index);
        }
        for (const ExitConfig& exit : rule.exits) {
            setup.exit = &exit;
            created.push_back(runtime.library(pipeline, exit).create(setup));
            refuse_gathering_across_targets(pipeline, rule, exit, created.back()->traits());
        }
        exits = std::move(created);
    }
    widen_for_exits(*this, exits, traits);
    const bool has_judge =
        std::any_of(exits.begin(), exits.end(), [](const auto& exit) { return exit->traits().settles_conflicts; });
    if (rule.conflict.kind == ConflictRule::Kind::Exit && !has_judge) {
        fail_usage(rule.place, "`conflict: exit` is set, but no exit of the table has `on_conflict`",
                   "implement it in a native exit, or choose another rule");
    }
    check_mapping(rule, shape.final);
    images.emplace(rule, source, shape, pipeline.source_id);
}

TablePlan::TablePlan(const PipelineConfig& pipeline, const SourceTable& source, Target& target, const Exits& exits,
                     const TablePlan& own, const std::string& route)
    : existing(target.describe(route)), schema(split_name(route).schema) {
    // What `new_columns` has let into the target table is let into its routes.
    TableRule rule = pipeline.tables[source.rule];
    rule.new_columns = NewColumns::Add;
    rule.key = own.shape.final.key;
    shape = fit_to_target(rule, source, plan_like(own.shape, route), existing, target.traits(), nullptr);
    widen_for_exits(*this, exits, target.traits());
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
