#include <fmt/core.h>

#include <map>
#include <set>

#include "clients/postgres/types.hpp"
#include "sources/postgres/driver.hpp"
#include "sources/postgres/server/readiness.hpp"
#include "sources/postgres/server/slot.hpp"
#include "sources/postgres/server/table_access.hpp"
#include "state/own_table.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace rh::postgres {
namespace {

/// An extension fills its own tables.
constexpr const char* own_tables_sql = R"(
    SELECT c.oid, s.nspname, c.relname, root_schema.nspname, root.relname,
           format('%I.%I', root_schema.nspname, root.relname), c.relreplident = 'f',
           EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indimmediate AND
                   CASE c.relreplident WHEN 'i' THEN indisreplident WHEN 'd' THEN indisprimary END),
           EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 's' AND NOT attisdropped),
           c.relpersistence = 'u'
    FROM pg_class c JOIN pg_namespace s ON s.oid = c.relnamespace
    JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid)
    JOIN pg_namespace root_schema ON root_schema.oid = root.relnamespace
    WHERE c.relkind = 'r' AND c.relpersistence <> 't' AND s.nspname !~ '^pg_' AND s.nspname <> 'information_schema'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
    ORDER BY 4, 5, 2, 3)";

/// A domain has the type that it is directly based on.
constexpr const char* own_columns_sql = R"(
    SELECT attrelid, attname, base.oid, modifier, format_type(base.oid, modifier),
           EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisprimary AND attnum = ANY(indkey))
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_type t ON t.oid = atttypid
    JOIN pg_type base ON base.oid = CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.oid END,
    LATERAL (SELECT CASE t.typtype WHEN 'd' THEN t.typtypmod ELSE atttypmod END AS modifier) m
    WHERE c.relkind = 'r' AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attrelid, attnum)";

void add_own_columns(Connection& connection, std::vector<PublishedTable>& tables) {
    std::map<Oid, PublishedTable*> by_id;
    for (PublishedTable& table : tables) by_id[table.id] = &table;
    const Result found = connection.run(own_columns_sql);
    for (int row = 0; row < found.rows(); ++row) {
        const auto table = by_id.find(to_number<Oid>(found.text(row, 0)));
        if (table == by_id.end()) continue;
        const std::string name(found.text(row, 1));
        table->second->columns.push_back({name, type_of(to_number<Oid>(found.text(row, 2)),
                                                        to_number<int>(found.text(row, 3)), found.text(row, 4))});
        if (found.text(row, 5) == "t") table->second->key.push_back(name);
    }
}

/// The tables that a new publication would have, and the statement that makes it.
std::vector<PublishedTable> tables_to_publish(Connection& connection, const SourceSettings& config, std::string& sql) {
    using Identity = PublishedTable::Identity;
    const Result found = connection.run(own_tables_sql);
    std::vector<PublishedTable> tables;
    std::vector<std::string> roots;
    bool needs_generated = false;
    for (int row = 0; row < found.rows(); ++row) {
        const auto cell = [&](int column) { return std::string(found.text(row, column)); };
        if (state::is_own_table(cell(2))) continue;
        if (cell(9) == "t") {
            log::warning(
                fmt::format("{}.{} is left out, since an unlogged table cannot be published; to copy it, make "
                            "it logged and add it to the publication",
                            cell(1), cell(2)));
            continue;
        }
        PublishedTable& table = tables.emplace_back();
        table.id = to_number<Oid>(cell(0));
        table.lineage = {{cell(1), cell(2)}, {cell(3), cell(4)}};
        table.identity = cell(6) == "t" ? Identity::Full : cell(7) == "t" ? Identity::Key : Identity::Nothing;
        needs_generated = needs_generated || (table.identity != Identity::Key && cell(8) == "t");
        if (roots.empty() || roots.back() != cell(5)) roots.push_back(cell(5));
    }
    add_own_columns(connection, tables);
    // From this version, the source refuses to update a row whose full identity is not all published.
    needs_generated = needs_generated && connection.version() >= 18;
    sql = fmt::format("CREATE PUBLICATION {} FOR TABLE {}{};", sql_name(connection, config.publication), join(roots),
                      needs_generated ? " WITH (publish_generated_columns = stored)" : "");
    return tables;
}

}  // namespace

SourceOutline Driver::outline(const std::string& url, const std::string& subscription) const {
    SourceSettings config{.url = url, .slot = default_slot(subscription)};
    // Each change of a slot reaches only one reader, and slots are shared by all databases of a server.
    Connection connection = connect(config);
    const std::string usual_slot = config.publication = config.slot;
    for (int number = 2; find_slot(connection, config); ++number)
        config.slot = fmt::format("{}_{}", usual_slot.substr(0, 55), number);

    SourceOutline outline{.settings = {{"publication", config.publication}}};
    if (config.slot != usual_slot) outline.settings.emplace_back("slot", config.slot);
    const auto add = [&](const std::vector<Need>& needs) {
        for (const Need& need : needs) {
            if (need.sql.empty()) fail_usage({}, need.cause, need.advice);
            outline.steps.push_back(
                {need.cause + (need.needs_restart ? "; restart the server afterwards" : ""), need.sql});
        }
    };
    add(needs_of_server(connection, config));

    std::string publish;
    const std::vector<PublishedTable> tables = has_publication(connection, config)
                                                   ? published_tables(connection, config)
                                                   : tables_to_publish(connection, config, publish);
    if (tables.empty()) fail_usage({}, "the database has no table to copy", "name another, or create its tables first");
    const TableAccess access(connection, tables);
    std::vector<const PublishedTable*> all;
    std::set<TableName> roots;
    std::vector<std::string> identities;
    for (const PublishedTable& table : tables) {
        all.push_back(&table);
        const TableName& root = table.lineage.back();
        if (roots.insert(root).second) outline.tables.push_back({root.schema, root.name, table.columns, table.key});
        if (table.identity == PublishedTable::Identity::Nothing)
            identities.push_back(fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL;", access.sql_name(table)));
    }
    add(access.needs_to_read(all));
    if (!identities.empty())
        add({{"once published, a table with no key refuses updates and deletes without this", join(identities, "\n")}});
    if (!publish.empty()) add({{"a table that is created later has to be added to the publication", publish}});
    return outline;
}

}  // namespace rh::postgres
