#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/catalog.hpp"
#include "sources/postgres/bookmarks.hpp"
#include "sources/postgres/server/publication.hpp"

namespace rh::postgres {

/// One source table on its way into one rule of `tables:`.
struct TableSync {
    TableName table;
    std::size_t rule = 0;
    std::size_t into = 0;  ///< Index in the pipeline's `targets`.
    std::string target;    ///< The table there.
    std::string part;      ///< Of its bookmark.

    SnapshotVisibility visibility;
    bool is_loaded = false;
    bool awaits_load = false;  ///< Its snapshot is yet to be taken, and will include all that the stream brings.
    bool is_cleared_first = true;
    std::vector<std::string> references;  ///< The tables that the target's foreign keys point to.

    [[nodiscard]] bool takes(const pgoutput::Begin& transaction) const {
        return !awaits_load && !visibility.includes(transaction.commit, transaction.xid);
    }
    [[nodiscard]] bool shares_target_with(const TableSync& other) const {
        return into == other.into && target == other.target;
    }
};

/// A source table under the name by which the configuration knows it.
struct RoutedTable {
    TableName name;
    std::vector<TableSync> syncs;
    bool is_named = false;  ///< A rule names it, and no glob is needed.
    bool is_planned = false;
    std::optional<Failure> clash;
};

/// Matches the source's tables to the rules of `tables:`. What it hands out lasts as long as it does.
class TableRouting {
public:
    /// `bookmarks` tell which tables are loaded, and can be empty.
    TableRouting(Catalog& catalog, Bookmarks bookmarks) : catalog_(catalog), bookmarks_(std::move(bookmarks)) {}

    /// The tables that take the rows of `table`. A partition gives them to each table of its lineage that a rule
    /// names, or else to the highest that a glob matches.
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

/// Whether the target has a foreign key from one's table to the other's.
bool refers_to(const TableSync& child, const TableSync& parent);
/// In an order in which the target's foreign keys let them be filled.
std::vector<TableSync*> parents_first(const std::vector<TableSync*>& syncs);
/// In an order in which they let them be emptied.
std::vector<TableSync*> children_first(std::vector<TableSync*> syncs);
/// Cut into the groups that foreign keys or a shared target table hold together.
std::vector<std::vector<TableSync*>> linked_groups(std::vector<TableSync*> syncs);

}  // namespace rh::postgres
