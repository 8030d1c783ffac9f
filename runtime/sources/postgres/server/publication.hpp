#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sources/postgres/server/server.hpp"
#include "sources/postgres/stream/pgoutput.hpp"

/// What the source's own catalog says about its tables.
namespace rh::postgres {

struct TableName {
    std::string schema;
    std::string name;

    auto operator<=>(const TableName&) const = default;
    [[nodiscard]] std::string qualified() const { return schema + "." + name; }
    [[nodiscard]] std::string quoted() const { return quote_name(schema) + "." + quote_name(name); }
};

/// A table under the name by which the stream sends its changes.
struct SentTable {
    std::uint32_t id = 0;
    /// Its own name, then those of the partitioned tables that it is part of, with the root last.
    std::vector<TableName> lineage;
    std::vector<Column> columns;  ///< Those that are sent.
    std::vector<std::string> key;

    [[nodiscard]] const TableName& name() const { return lineage.front(); }
};

struct PublishedTable : SentTable {
    enum class Identity { Nothing, Key, Full };

    bool is_partitioned = false;
    Identity identity = Identity::Nothing;
    std::string row_filter;  ///< An SQL condition; empty for none.
    double estimated_rows = 0;
    std::vector<std::uint32_t> lineage_ids;
    std::vector<TableName> inherits_from;  ///< Those that show its rows without being partitioned.

    /// For the place after FROM: its own rows, and not those of tables that inherit from it.
    [[nodiscard]] std::string from() const { return (is_partitioned ? "" : "ONLY ") + name().quoted(); }
};

/// Without the tables that a runtime keeps in a target, which may be this database. They are never replicated.
std::vector<PublishedTable> published_tables(Connection& connection, const SourceSettings& config);

/// Adds its types to a relation. Its key is its replica identity, unless that is full.
SentTable describe_relation(Connection& connection, const pgoutput::Relation& relation);
void drop_key_unless_sent(SentTable& table);

/// An expression over a row of `pg_publication`.
constexpr const char* left_out_operations_sql =
    "concat_ws(', ', CASE WHEN NOT pubinsert THEN 'inserts' END, CASE WHEN NOT pubupdate THEN 'updates' END,"
    " CASE WHEN NOT pubdelete THEN 'deletes' END, CASE WHEN NOT pubtruncate THEN 'truncates' END)";

}  // namespace rh::postgres
