#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/catalog.hpp"
#include "sources/postgres/server/publication.hpp"
#include "sources/postgres/table_sync.hpp"

namespace rh::postgres {

/// A source table under the name by which the configuration knows it.
struct RoutedTable {
    TableName name;
    std::vector<TableSync> syncs;
    bool is_named = false;  ///< A rule names it, and no glob is needed.
    bool is_excepted = false;
    bool is_planned = false;
    std::optional<Failure> clash;
};

/// Matches the source's tables to the rules of `tables:`. What it hands out lasts as long as it does.
class TableRouting {
public:
    /// `bookmarks` tell which tables are loaded, and can be empty.
    TableRouting(Catalog& catalog, Bookmarks bookmarks) : catalog_(catalog), bookmarks_(std::move(bookmarks)) {}

    /// The tables that take the rows of `table`. A partition gives them to each table of its lineage that a rule
    /// names, or else to the highest that a glob matches. An `except` of a table is one of its partitions too.
    std::vector<RoutedTable*> destinations_of(const SentTable& table);
    /// The destinations of all of `tables`, each once.
    std::vector<RoutedTable*> destinations_of(const std::vector<PublishedTable>& tables);

    /// Lets the bookmarks of all tables but `current` lapse, and returns them to be saved.
    std::vector<Bookmark> lapse_all_but(const std::vector<RoutedTable*>& current);

    [[nodiscard]] Catalog& catalog() const { return catalog_; }

private:
    RoutedTable& look_up(const TableName& name);
    [[nodiscard]] TableSync make_sync(const RoutedTable& routed, const SourceTable& table) const;

    Catalog& catalog_;
    Bookmarks bookmarks_;
    std::map<TableName, RoutedTable> tables_;
};

/// The tables that hold the rows of `name`: itself, or its partitions.
std::vector<const PublishedTable*> members_of(const TableName& name, const std::vector<PublishedTable>& tables);

}  // namespace rh::postgres
