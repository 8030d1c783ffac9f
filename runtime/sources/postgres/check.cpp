#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "mapping/plan.hpp"
#include "sources/postgres/driver.hpp"
#include "sources/postgres/server/readiness.hpp"
#include "sources/postgres/server/slot.hpp"
#include "support/text.hpp"

namespace rh::postgres {
namespace {

using Identity = PublishedTable::Identity;

constexpr const char* publish_all =
    "have the publication send every column, with no column list and `publish_generated_columns = stored` where some "
    "are generated";

bool has(const std::vector<std::string>& names, const std::string& name) {
    return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_called_with_old_rows(const ExitConfig& exit) {
    const PointSet points = bit_of(Point::BeforeUpdate) | bit_of(Point::AfterUpdate) | bit_of(Point::BeforeDelete) |
                            bit_of(Point::AfterDelete);
    return exit.points == 0 || (exit.points & points) != 0;
}

/// What in a rule cannot work with an old row that holds only the columns of `identity`; empty where all can.
std::string need_of_whole_rows(const TableRule& rule, const Table& source, const std::vector<std::string>& identity) {
    for (const ExitConfig& exit : rule.exits) {
        if (exit.kind != ExitKind::Classic || exit.partial_images || !is_called_with_old_rows(exit)) continue;
        const std::vector<std::string> shown = exit.columns.empty() ? source.column_names() : exit.columns;
        if (!std::all_of(shown.begin(), shown.end(), [&](const std::string& name) { return has(identity, name); })) {
            return fmt::format("the classic exit {}, without `partial_images: true`,", exit.name);
        }
    }
    if ((rule.suppress.update && rule.suppress.remove) || rule.mapping == MappingKind::Audit) return {};
    if (rule.mapping == MappingKind::Summarize) return "the mapping summarize";
    const Plan plan = plan_target(rule, source);
    if (!plan.key) return {};
    if (plan.key->empty()) return "a table with `key: []`";
    for (const PlannedColumn& planned : plan.columns) {
        if (planned.from == PlannedColumn::From::Source && has(*plan.key, planned.column.name) &&
            !has(identity, source.columns[planned.source].name)) {
            return fmt::format("finding a row by {}", planned.column.name);
        }
    }
    return {};
}

class Checker {
public:
    Checker(Catalog& catalog, Problems& problems)
        : catalog_(catalog),
          pipeline_(catalog.pipeline()),
          config_(settings_of(pipeline_)),
          problems_(problems),
          connection_(connect(config_)) {}

    std::vector<const SourceTable*> run() {
        check_server(connection_, pipeline_, problems_);
        const std::optional<Slot> slot = find_slot(connection_, config_);
        if (slot && slot->defect) add(problems_.errors, config_.place, slot->defect->cause, slot->defect->advice);
        check_operations();

        TableRouting routing(catalog_, {});
        const std::vector<PublishedTable> tables = published_tables(connection_, config_);
        check_rules(connection_, pipeline_, routing.destinations_of(tables), problems_);
        std::map<std::size_t, const SourceTable*> by_slot;
        for (const PublishedTable& table : tables) {
            const std::vector<RoutedTable*> destinations = routing.destinations_of(table);
            if (!destinations.empty()) check_rights(table);
            if (!destinations.empty() && sends_old_rows_) check_identity_is_published(table);
            for (const RoutedTable* destination : destinations) {
                for (const TableSync& sync : destination->syncs) {
                    const SourceTable* seen =
                        catalog_.table_for(sync.rule, {sync.table.schema, sync.table.name, table.columns, table.key});
                    if (by_slot.insert_or_assign(seen->slot, seen).second)
                        check_definition(table, pipeline_.tables[sync.rule]);
                    if (sends_old_rows_) check_identity(table, pipeline_.tables[sync.rule], *seen);
                }
            }
        }
        std::vector<const SourceTable*> seen;
        for (const auto& slot_and_table : by_slot) seen.push_back(slot_and_table.second);
        return seen;
    }

private:
    static void add(std::vector<Failure>& findings, const std::string& place, std::string cause, std::string advice) {
        findings.push_back({Fault::Usage, code::config, std::move(cause), std::move(advice), place});
    }

    void check_operations() {
        const Result found = connection_.run(
            "SELECT pubupdate OR pubdelete, concat_ws(', ', CASE WHEN NOT pubinsert THEN 'inserts' END,"
            " CASE WHEN NOT pubupdate THEN 'updates' END, CASE WHEN NOT pubdelete THEN 'deletes' END,"
            " CASE WHEN NOT pubtruncate THEN 'truncates' END), quote_ident(pubname) FROM pg_publication WHERE pubname "
            "= $1",
            {config_.publication});
        if (found.rows() == 0) return;
        sends_old_rows_ = found.text(0, 0) == "t";
        if (found.text(0, 1).empty()) return;
        add(problems_.warnings, config_.place,
            fmt::format("the publication {} leaves out {}", config_.publication, found.text(0, 1)),
            fmt::format("if the target needs them, run `ALTER PUBLICATION {} SET (publish = 'insert, update, delete, "
                        "truncate');` on the source",
                        found.text(0, 2)));
    }

    /// Streaming reads no table, so these rights matter only to a load or a fetch.
    void check_rights(const PublishedTable& table) {
        const bool reads = config_.initial_refresh ||
                           std::any_of(pipeline_.tables.begin(), pipeline_.tables.end(),
                                       [](const TableRule& rule) { return rule.on_absent == OnAbsent::Fetch; });
        if (!reads) return;
        std::string may_select = "true";
        for (const Column& column : table.columns) {
            may_select += fmt::format(" AND has_column_privilege(oid, {}, 'SELECT')", quote_text(column.name));
        }
        const Result rights = connection_.run(
            fmt::format("SELECT quote_ident(current_user), has_schema_privilege(relnamespace, 'USAGE'), {},"
                        " row_security_active(oid) FROM pg_class WHERE oid = {}",
                        may_select, table.id));
        const auto require = [&](bool is_met, std::string_view lack, const std::string& sql) {
            if (is_met) return;
            add(problems_.errors, config_.place,
                fmt::format("the user {} {} {}", rights.text(0, 0), lack, table.name().qualified()),
                fmt::format("run `{};` on the source", sql));
        };
        const std::string_view user = rights.text(0, 0);
        require(rights.text(0, 1) == "t", "may not use the schema of",
                fmt::format("GRANT USAGE ON SCHEMA {} TO {}", sql_name(connection_, table.name().schema), user));
        require(rights.text(0, 2) == "t", "may not read",
                fmt::format("GRANT SELECT ON {} TO {}", sql_name(connection_, table.name()), user));
        require(rights.text(0, 3) == "f", "is kept by row security from reading all of",
                fmt::format("ALTER ROLE {} BYPASSRLS", user));
    }

    void check_definition(const PublishedTable& table, const TableRule& rule) {
        if (!rule.schema) return;
        const Table sent{.columns = table.columns};
        for (const Column& declared : rule.schema->columns) {
            const std::optional<std::size_t> index = sent.find(declared.name);
            if (!index) {
                add(problems_.warnings, rule.place,
                    fmt::format("the source sends no column {} of {}", declared.name, table.name().qualified()),
                    "correct the table's `schema`, or the publication's list of columns");
            } else if (const Type& type = sent.columns[*index].type; !holds(declared.type, type)) {
                add(problems_.warnings, rule.place,
                    fmt::format("{}.{} is {} at the source, and not every value will fit the declared {}",
                                table.name().qualified(), declared.name, to_string(type), to_string(declared.type)),
                    "if such values occur, widen it in the table's `schema`");
            }
        }
    }

    /// The columns that a full identity has and the publication lacks. The source then refuses to update or delete.
    std::string unpublished_columns(const PublishedTable& table) {
        const bool counts_generated = PQserverVersion(connection_.handle()) / 10'000 >= 18;
        const Result found = connection_.run(
            fmt::format("SELECT attname FROM pg_attribute WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped {}"
                        " ORDER BY attnum",
                        table.id, counts_generated ? "" : "AND attgenerated = ''"));
        const Table sent{.columns = table.columns};
        std::vector<std::string> names;
        for (int row = 0; row < found.rows(); ++row) {
            if (!sent.find(found.text(row, 0))) names.emplace_back(found.text(row, 0));
        }
        return join(names);
    }

    void check_identity_is_published(const PublishedTable& table) {
        const std::string lacking = table.identity == Identity::Full ? unpublished_columns(table) : "";
        if (lacking.empty()) return;
        add(problems_.errors, config_.place,
            fmt::format("{} has REPLICA IDENTITY FULL and the publication leaves out {}, so the source refuses to "
                        "update or delete its rows",
                        table.name().qualified(), lacking),
            std::string(publish_all) + ", or give the table a key as its replica identity");
    }

    void check_identity(const PublishedTable& table, const TableRule& rule, const Table& source) {
        if (table.identity == Identity::Full) return;
        const std::string name = table.name().qualified();
        const std::string widen = fmt::format(
            "{}run `ALTER TABLE {} REPLICA IDENTITY FULL;` on the source{}",
            unpublished_columns(table).empty() ? "" : std::string(publish_all) + ", and only then ",
            sql_name(connection_, table.name()), table.is_partitioned ? ", and the same for each partition" : "");
        if (table.identity == Identity::Nothing) {
            const bool is_meant = rule.key && rule.key->empty();
            return add(
                is_meant ? problems_.warnings : problems_.errors, rule.place,
                fmt::format("{} has no key as its replica identity, so the source refuses to update or delete its rows",
                            name),
                widen + (table.key.empty() ? ", or add a primary key" : ""));
        }
        const std::string narrow =
            fmt::format("the replica identity of {} sends only {} of an old row", name, join(table.key));
        if (const std::string need = need_of_whole_rows(rule, source, table.key); !need.empty()) {
            add(problems_.errors, rule.place, fmt::format("{}, and {} needs more", narrow, need), widen);
        } else if (rule.mapping == MappingKind::Audit) {
            add(problems_.warnings, rule.place, narrow + ", so the audit will lack the other old values", widen);
        } else if (rule.conflict.kind != ConflictRule::Kind::None) {
            add(problems_.warnings, rule.place, narrow + ", so `conflict` cannot see that a target row differs", widen);
        }
    }

    Catalog& catalog_;
    const PipelineConfig& pipeline_;
    const SourceSettings& config_;
    Problems& problems_;
    Connection connection_;
    bool sends_old_rows_ = false;
};

}  // namespace

FoundTables Driver::check(const PipelineConfig& /*pipeline*/, Catalog& catalog, Problems& problems) const {
    return Checker(catalog, problems).run();
}

}  // namespace rh::postgres
