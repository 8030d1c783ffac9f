#include "cli/commands/checker.hpp"

#include <fmt/core.h>

#include <map>

#include "apply/batch/batch_policy.hpp"
#include "apply/triggers/comparison.hpp"
#include "cli/inspection.hpp"
#include "drivers/drivers.hpp"

namespace rh::cli {
namespace {

/// A stream that brings its own types is read this far to find them.
constexpr int batches_sampled = 32;

class Checker {
public:
    Checker(Runtime& runtime, const PipelineConfig& pipeline, Problems& problems)
        : runtime_(runtime), pipeline_(pipeline), problems_(problems) {}

    std::vector<TableReading> run() {
        check_libraries();
        std::optional<OpenTargets> targets;
        TargetTables target_tables(pipeline_.targets.size());
        attempt(pipeline_.place, [&] { target_tables = targets.emplace(pipeline_, Access::ReadOnly).tables(); });
        Catalog catalog(pipeline_, std::move(target_tables));
        for (const SourceTable* table : catalog.declared()) tables_[table->slot] = table;
        const std::size_t errors_before = problems_.errors.size();
        if (pipeline_.source) attempt(pipeline_.source->place, [&] { check_source(catalog); });
        std::vector<const SourceTable*> found;
        for (const auto& slot : tables_) found.push_back(slot.second);
        if (targets && problems_.errors.size() == errors_before)
            attempt(pipeline_.place, [&] { check_triggers(catalog, targets->all(), found, problems_); });
        for (const auto& slot : tables_) {
            const TableRule& rule = pipeline_.tables[slot.second->rule];
            if (targets && can_load_[slot.second->rule])
                attempt(rule.place, [&] { check_table(rule, *slot.second, (*targets)[rule.into]); });
        }
        return std::move(readings_);
    }

private:
    template <class Step>
    bool attempt(const std::string& place, Step step) {
        try {
            step();
            return true;
        } catch (const Error& error) {
            Failure& problem = problems_.errors.emplace_back(error.failure());
            if (problem.place.empty()) problem.place = place;
            return false;
        }
    }

    void warn(const TableRule& rule, std::string cause, std::string advice) {
        problems_.warnings.push_back({Fault::Usage, code::config, std::move(cause), std::move(advice), rule.place});
    }

    void check_libraries() {
        if (pipeline_.notify) attempt(pipeline_.notify->place, [&] { runtime_.drivers.load_notifier(pipeline_); });
        for (const TableRule& rule : pipeline_.tables) {
            bool all_load = true;
            for (const ExitConfig& exit : rule.exits)
                all_load = attempt(exit.place, [&] { runtime_.library(exit); }) && all_load;
            can_load_.push_back(all_load);
        }
    }

    void check_source(Catalog& catalog) {
        const FoundTables found = pipeline_.source->driver->check(pipeline_, catalog, problems_);
        if (!found) return sample(catalog);
        for (const SourceTable* table : *found) tables_[table->slot] = table;
    }

    /// With no bookmarks and no acknowledgement, a source removes nothing.
    void sample(Catalog& catalog) {
        const std::unique_ptr<Source> source =
            runtime_.drivers.open_source(pipeline_, runtime_.config.limits, catalog, false);
        if (!source->has_bookmark()) return;
        source->start(Bookmarks(pipeline_.targets.size()));
        Batch batch;
        bool has_more = true;
        for (int round = 0; has_more && round < batches_sampled; ++round, batch.clear()) {
            has_more = source->read(batch, {}) == Source::State::More;
            for (const Change& change : batch.changes) {
                if (change.rejection == nullptr) {
                    tables_[change.table->slot] = change.table;
                } else if (change.rejection->failure.code == code::no_types) {
                    throw Error(change.rejection->failure);
                }
            }
        }
    }

    void check_table(const TableRule& rule, const SourceTable& source, Target& target) {
        Exits exits;
        const TablePlan layout(runtime_, pipeline_, source, target, exits, nullptr);
        const Table& final = layout.shape.final;
        TableReading& reading = readings_.emplace_back(TableReading{
            pipeline_.name, source.qualified_name(), final.name, layout.existing.has_value(), rule.mapping, final.key});
        for (const ExitConfig& exit : rule.exits) reading.exits.push_back(exit.name);

        ModeChoice choice = choose_mode(pipeline_, rule, layout, exits, target.traits());
        reading.mode = choice.mode;
        reading.why = std::move(choice.reason);
        check_key(rule, layout, target);
        for (const ImageMapper::Copy& copy : layout.images->copies()) {
            const Column& from = source.columns[copy.from];
            const Column& to = final.columns[copy.to];
            if (!layout.existing || holds(to.type, from.type) || rule.mapping == MappingKind::Summarize) continue;
            warn(rule,
                 fmt::format("{}.{} is {}, and not every {} of the source will fit", final.name, to.name,
                             to_string(to.type), to_string(from.type)),
                 "if such values occur, widen it: " + target.sql_to_widen(final.name, {to.name, from.type}));
        }
        const bool would_double =
            rule.mapping == MappingKind::Summarize || rule.mapping == MappingKind::Audit || final.key.empty();
        if (would_double && source_traits(pipeline_).decodes_records && pipeline_.source->format != Format::Canal &&
            !pipeline_.source->drop_resent) {
            warn(rule, fmt::format("a change that the capture tool sends twice would count twice in {}", final.name),
                 "set `drop_resent: true` on the source");
        }
    }

    void check_key(const TableRule& rule, const TablePlan& layout, Target& target) {
        const Table& final = layout.shape.final;
        if (!has_one_row_a_key(rule.mapping) || (rule.key && rule.key->empty())) return;
        if (final.key.empty()) {
            warn(rule,
                 fmt::format("{} has no key, so each update and delete needs a whole before image and scans the table",
                             final.name),
                 "set `key`, or `key: []` to accept that");
        } else if (!layout.shape.key_is_enforced) {
            warn(rule,
                 fmt::format("no unique index of {} is on its key, so each change may scan the table", final.name),
                 "add one: " + target.sql_for_unique_index(final.name, final.key));
        }
    }

    Runtime& runtime_;
    const PipelineConfig& pipeline_;
    Problems& problems_;
    std::vector<bool> can_load_;
    std::map<std::size_t, const SourceTable*> tables_;
    std::vector<TableReading> readings_;
};

}  // namespace

std::vector<TableReading> check_pipeline(const Config& config, const PipelineConfig& pipeline, Problems& problems) {
    BuiltInDrivers drivers;
    Runtime runtime(config, drivers, {});
    return check_pipeline(runtime, pipeline, problems);
}

std::vector<TableReading> check_pipeline(Runtime& runtime, const PipelineConfig& pipeline, Problems& problems) {
    return Checker(runtime, pipeline, problems).run();
}

}  // namespace rh::cli
