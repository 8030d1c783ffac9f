#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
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
    bool is_left_out = false;
    bool is_planned = false;
    std::optional<Failure> clash;
};

/// Matches the source's tables to the rules of `tables:`. What it hands out lasts as long as it does.
class TableRouting {
public:
    /// `bookmarks` tell which tables are loaded, and can be empty.
    TableRouting(Catalog& catalog, Bookmarks bookmarks);
    /// With the bookmarks that the catalog has.
    explicit TableRouting(Catalog& catalog);

    RoutedTable& look_up(const TableName& name);

    /// The tables that take the rows of `table`. A partition gives them to each table of its lineage that a rule
    /// names, or else to the highest that a glob matches. An `except` of a table is one of its partitions too.
    ///
    /// Where some table is protected, a glob takes no table that may hold its rows: none that has appeared since the
    /// first start, none that a rule has protected before, and no relative of a protected one. Those are left out.
    std::vector<RoutedTable*> destinations_of(const PublishedTable& table);
    /// The destinations of all of `tables`, each once.
    std::vector<RoutedTable*> destinations_of(const std::vector<PublishedTable>& tables);

    /// From now on a table without an identity counts as one that has appeared later.
    void close() { has_begun_ = true; }
    [[nodiscard]] bool has_begun() const { return has_begun_; }
    /// Why each table was left out since the last call.
    std::vector<Failure> take_left_out() { return std::exchange(left_out_, {}); }

    /// Those that have not lapsed, each from its own target.
    [[nodiscard]] std::vector<TableIdentity> stored_identities() const;
    /// Whether a relation was part of a table whose bookmark has lapsed.
    [[nodiscard]] bool has_let_go_of(std::uint32_t id) const;
    /// Lets the bookmarks of all tables but `current` lapse, and returns them to be saved.
    std::vector<Bookmark> lapse_all_but(const std::vector<RoutedTable*>& current);

    [[nodiscard]] Catalog& catalog() const { return catalog_; }

private:
    [[nodiscard]] bool protects(const RoutedTable& table) const;
    [[nodiscard]] bool is_known(const RoutedTable& table, std::uint32_t id) const;
    void leave_out(RoutedTable& table, const std::string& why);
    /// `table` has its rows in `taken`, which a glob matches.
    void judge(RoutedTable& taken, std::uint32_t id, const PublishedTable& table, bool is_protected_itself);
    [[nodiscard]] TableSync make_sync(const RoutedTable& routed, const SourceTable& table) const;

    Catalog& catalog_;
    Bookmarks bookmarks_;
    std::map<TableName, RoutedTable> tables_;
    bool has_begun_;
    std::vector<Failure> left_out_;
};

/// The tables that hold the rows of `name`: itself, or its partitions.
std::vector<const PublishedTable*> members_of(const TableName& name, const std::vector<PublishedTable>& tables);

}  // namespace rh::postgres
