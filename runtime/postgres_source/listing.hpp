#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.hpp"
#include "postgres_source/marks.hpp"
#include "postgres_source/publication.hpp"

namespace rh::postgres {

/// One source table on its way into one entry of `tables:`.
struct Feed {
    TableName table;
    std::size_t entry = 0;
    std::size_t into = 0;  ///< Index in the map's `targets`.
    std::string target;    ///< The table there.
    std::string part;      ///< Of its bookmark.

    Join join;
    bool is_loaded = false;
    bool awaits_load = false;  ///< Its snapshot is yet to be taken, and will include all that the stream brings.
    bool is_cleared_first = true;
    std::vector<std::string> references;  ///< The tables that the target's foreign keys point to.

    [[nodiscard]] bool takes(const pgoutput::Begin& transaction) const {
        return !awaits_load && !join.includes(transaction.commit, transaction.xid);
    }
    [[nodiscard]] bool shares_target_with(const Feed& other) const {
        return into == other.into && target == other.target;
    }
};

/// A source table under the name by which the configuration knows it.
struct Listed {
    TableName name;
    std::vector<Feed> feeds;
    bool is_named = false;  ///< An entry names it, and no glob is needed.
    bool is_planned = false;
    std::optional<Failure> clash;
};

/// Matches the source's tables to the entries of `tables:`. What it hands out lasts as long as it does.
class Listing {
public:
    /// `bookmarks` tell which tables are loaded, and can be empty.
    Listing(Catalog& catalog, Bookmarks bookmarks) : catalog_(catalog), bookmarks_(std::move(bookmarks)) {}

    /// The tables that take the rows of `table`. A partition gives them to each table of its lineage that an entry
    /// names, or else to the highest that a glob matches.
    std::vector<Listed*> takers_of(const SentTable& table);
    /// The takers of all of `tables`, each once.
    std::vector<Listed*> takers_of(const std::vector<PublishedTable>& tables);

    /// Lets the bookmarks of all tables but `current` lapse, and returns them to be saved.
    std::vector<Bookmark> lapse_all_but(const std::vector<Listed*>& current);

    [[nodiscard]] Catalog& catalog() const { return catalog_; }

private:
    Listed& look_up(const TableName& name);
    [[nodiscard]] Feed make_feed(const Listed& listed, const SourceTable& table) const;

    Catalog& catalog_;
    Bookmarks bookmarks_;
    std::map<TableName, Listed> tables_;
};

/// The tables that hold the rows of `name`: itself, or its partitions.
std::vector<const PublishedTable*> members_of(const TableName& name, const std::vector<PublishedTable>& tables);

/// Whether the target has a foreign key from one's table to the other's.
bool refers_to(const Feed& child, const Feed& parent);
/// In an order in which the target's foreign keys let them be filled.
std::vector<Feed*> parents_first(const std::vector<Feed*>& feeds);
/// In an order in which they let them be emptied.
std::vector<Feed*> children_first(std::vector<Feed*> feeds);
/// Cut into the groups that foreign keys or a shared target table hold together.
std::vector<std::vector<Feed*>> linked_groups(std::vector<Feed*> feeds);

}  // namespace rh::postgres
