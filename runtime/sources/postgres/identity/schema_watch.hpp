#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "ports/source.hpp"
#include "sources/postgres/identity/source_catalog.hpp"
#include "sources/postgres/load/planner.hpp"
#include "sources/postgres/stream/table_positions.hpp"

namespace rh::postgres {

/// Keeps the identities of a stream's tables up with the source's catalog.
///
///  1. It looks at the catalog before each Relation message that is newer than its last look, and about once a second.
///     An identity is therefore never older than a change that is read by it.
///  2. What leaves a table's shape alone, such as a new file or a lost partition, it notes in the identity as a doubt.
///  3. For all else, and for a doubt once the stream has passed its cause, the stream has to start anew. The targets
///     are migrated between the two sessions, from what `Driver::review` finds.
class SchemaWatch {
public:
    /// One that `only_looks` takes every migration as it comes, and plans no load.
    SchemaWatch(Connection& connection, TableRouting& routing, LoadPlanner& planner, bool only_looks);

    /// The tables that have published rows.
    std::vector<RoutedTable*> published() { return routing_.destinations_of(catalog_.tables()); }
    /// Takes up the identities. It returns all tables whose changes can still come.
    std::vector<RoutedTable*> start();
    /// From now on `positions` saves the identities that change.
    void save_with(TablePositions& positions);

    [[nodiscard]] const SourceCatalog& catalog() const { return catalog_; }
    [[nodiscard]] bool only_looks() const { return only_looks_; }
    /// The tables that have the relation as a member, or had it.
    [[nodiscard]] std::vector<TableSync*> syncs_of(std::uint32_t id) const;
    [[nodiscard]] const std::vector<TableSync*>& syncs() const { return syncs_; }

    /// Makes sure that the catalog shows all that `transaction` did, and throws RHAGAIN where a change of the relation
    /// must wait for a migration.
    void look_before(const pgoutput::Begin& transaction, std::uint32_t id);
    void look_if_due();
    /// Whether the stream has to start anew, now that all tables have come to `position`. The doubts of the
    /// `postponed` parts do not count.
    [[nodiscard]] bool needs_restart(Lsn position, const std::set<std::string>& postponed) const;

    void note_truncate(TableSync& sync, std::uint32_t xid);
    void suspect(TableSync& sync, Doubt how_much, std::string why);
    /// A load is about to copy the table as `snapshot` shows it.
    void note_load(TableSync& sync, const SourceCatalog& snapshot, Connection& its_connection);
    /// Has the next session judge the table at once, and throws RHAGAIN.
    [[noreturn]] void give_up(const TableSync& sync, std::string why, bool has_diverged);

    /// As in `Source`. These two are for the applying thread.
    void require_no_migration(const Change* refused, const Failure& failure);
    std::vector<Divergence> divergences();

private:
    [[nodiscard]] TableIds known_ids() const;
    /// False where a lock on some table has kept it from reading the catalog, which only one that `can_wait` fails for.
    bool look(bool can_wait);
    void reconcile();
    void update(TableSync& sync, std::uint32_t id);
    void adopt(TableSync& sync, TableIdentity identity);

    Connection& connection_;
    TableRouting& routing_;
    LoadPlanner& planner_;
    const PipelineConfig& pipeline_;
    const bool only_looks_;
    SourceCatalog catalog_;
    const SnapshotVisibility first_seen_ = catalog_.visibility();
    TablePositions* positions_ = nullptr;
    bool has_started_ = false;
    bool is_stale_ = false;
    Clock::time_point next_look_;
    std::vector<TableSync*> syncs_;
    std::unordered_map<std::uint32_t, std::vector<TableSync*>> by_member_;
    std::vector<TableSync*> unsaved_;
    std::set<const TableSync*> unsettled_;
    std::set<const TableSync*> migrated_;  ///< Those whose shape has changed.
    std::map<const TableSync*, std::uint32_t> last_truncates_;

    std::optional<Connection> appliers_connection_;
    std::optional<SnapshotVisibility> seen_by_applier_;

    std::mutex mutex_;  ///< Guards what follows, which only the reading thread changes, apart from the divergences.
    bool needs_review_ = false;
    SourceCatalog::Pulse pulse_;
    std::map<std::size_t, std::pair<Doubt, Divergence>> doubts_;  ///< By the table's slot in the catalog.
    std::vector<Divergence> divergences_;
};

}  // namespace rh::postgres
