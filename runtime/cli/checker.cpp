#include "cli/checker.hpp"

#include <fmt/core.h>

#include <map>

#include "apply/mode.hpp"
#include "cli/inspection.hpp"
#include "wiring/drivers.hpp"
#include "wiring/servers.hpp"

namespace rh::cli {
namespace {

/// A stream that brings its own types is read this far to find them.
constexpr int batches_sampled = 32;

class Checker {
public:
    Checker(Runtime& runtime, const MapConfig& map, Problems& problems)
        : runtime_(runtime), map_(map), problems_(problems) {}

    std::vector<TableReading> run() {
        check_libraries();
        std::optional<OpenTargets> targets;
        TargetTables target_tables(map_.targets.size());
        attempt(map_.place, [&] { target_tables = targets.emplace(map_, Access::ReadOnly).tables(); });
        Catalog catalog(map_, std::move(target_tables));
        for (const SourceTable* table : catalog.declared()) tables_[table->slot] = table;
        if (map_.source) attempt(map_.source->place, [&] { check_source(catalog); });
        for (const auto& slot : tables_) {
            const TableConfig& entry = map_.tables[slot.second->entry];
            if (targets && can_load_[slot.second->entry])
                attempt(entry.place, [&] { check_table(entry, *slot.second, (*targets)[entry.into]); });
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

    void warn(const TableConfig& entry, std::string cause, std::string advice) {
        problems_.warnings.push_back({Fault::Usage, code::config, std::move(cause), std::move(advice), entry.place});
    }

    void check_libraries() {
        if (map_.notify) attempt(map_.notify->place, [&] { runtime_.drivers.load_notifier(map_); });
        for (const TableConfig& entry : map_.tables) {
            bool all_load = true;
            for (const ExitConfig& exit : entry.exits)
                all_load = attempt(exit.place, [&] { runtime_.library(exit); }) && all_load;
            can_load_.push_back(all_load);
        }
    }

    void check_source(Catalog& catalog) {
        const SourceKind kind = map_.source->kind;
        if (kind == SourceKind::Kafka) return check_kafka_source(map_, problems_);
        if (kind != SourceKind::Postgres) return sample(catalog);
        for (const SourceTable* table : check_postgres_source(map_, catalog, problems_)) tables_[table->slot] = table;
    }

    /// With no bookmarks and no acknowledgement, a source removes nothing.
    void sample(Catalog& catalog) {
        const std::unique_ptr<Source> source =
            runtime_.drivers.open_source(map_, runtime_.config.limits, catalog, false);
        if (!source->has_bookmark()) return;
        source->start(Bookmarks(map_.targets.size()));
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

    void check_table(const TableConfig& entry, const SourceTable& source, Target& target) {
        ExitChain exits;
        const Layout layout(runtime_, map_, source, target, exits, nullptr);
        const Table& final = layout.shape.final;
        TableReading& reading = readings_.emplace_back(TableReading{
            map_.name, source.qualified_name(), final.name, layout.existing.has_value(), entry.mapping, final.key});
        for (const ExitConfig& exit : entry.exits) reading.exits.push_back(exit.name);

        ModeChoice choice = choose_mode(map_, entry, layout, exits, target.traits());
        reading.mode = choice.mode;
        reading.why = std::move(choice.reason);
        check_key(entry, layout, target);
        for (const ImageMapper::Copy& copy : layout.images->copies()) {
            const Column& from = source.columns[copy.from];
            const Column& to = final.columns[copy.to];
            if (!layout.existing || holds(to.type, from.type) || entry.mapping == MappingKind::Summarize) continue;
            warn(entry,
                 fmt::format("{}.{} is {}, and not every {} of the source will fit", final.name, to.name,
                             to_string(to.type), to_string(from.type)),
                 "if such values occur, widen it: " + target.sql_to_widen(final.name, {to.name, from.type}));
        }
        const bool would_double =
            entry.mapping == MappingKind::Summarize || entry.mapping == MappingKind::Audit || final.key.empty();
        if (would_double && map_.source && map_.source->kind != SourceKind::Postgres &&
            map_.source->format != Format::Canal && !map_.source->drop_resent) {
            warn(entry, fmt::format("a change that the capture tool sends twice would count twice in {}", final.name),
                 "set `drop_resent: true` on the source");
        }
    }

    void check_key(const TableConfig& entry, const Layout& layout, Target& target) {
        const Table& final = layout.shape.final;
        if (!has_one_row_a_key(entry.mapping) || (entry.key && entry.key->empty())) return;
        if (final.key.empty()) {
            warn(entry,
                 fmt::format("{} has no key, so each update and delete needs a whole before image and scans the table",
                             final.name),
                 "set `key`, or `key: []` to accept that");
        } else if (!layout.shape.key_is_enforced) {
            warn(entry,
                 fmt::format("no unique index of {} is on its key, so each change may scan the table", final.name),
                 "add one: " + target.sql_for_unique_index(final.name, final.key));
        }
    }

    Runtime& runtime_;
    const MapConfig& map_;
    Problems& problems_;
    std::vector<bool> can_load_;
    std::map<std::size_t, const SourceTable*> tables_;
    std::vector<TableReading> readings_;
};

}  // namespace

std::vector<TableReading> check_map(const Config& config, const MapConfig& map, Problems& problems) {
    BuiltInDrivers drivers;
    Runtime runtime(config, drivers, {});
    return check_map(runtime, map, problems);
}

std::vector<TableReading> check_map(Runtime& runtime, const MapConfig& map, Problems& problems) {
    return Checker(runtime, map, problems).run();
}

}  // namespace rh::cli
