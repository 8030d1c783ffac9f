#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "ports/target_driver.hpp"
#include "sources/postgres/load/table_copy.hpp"

namespace rh::postgres {

/// Loads each table once, between two transactions of the stream.
class Loader {
public:
    enum class Step { More, GroupEnded };

    /// Without `loads` it only works out the order of the tables.
    Loader(TableRouting& routing, const Limits& limits, bool loads);

    /// Looks at the targets of those of `tables` that it has not seen yet, and decides which of them to load. Throws
    /// where `existing` refuses one.
    void plan(const std::vector<RoutedTable*>& tables);

    [[nodiscard]] bool has_work() const { return !waiting_.empty() || snapshot_; }
    [[nodiscard]] bool is_under_way() const { return snapshot_ != nullptr; }
    /// Whether any table is streamed that is not waiting for its load.
    [[nodiscard]] bool has_flowing_tables() const;
    /// The position of the latest snapshot that tables were loaded from.
    [[nodiscard]] Lsn last_snapshot() const { return last_snapshot_; }

    /// Loads the waiting tables as they were when the slot began.
    void adopt(const SlotCreation::Created& slot);
    /// Adds the next changes. Tables that are linked make one source transaction.
    Step load(Batch& batch, const StreamPosition& place, Duration wait);

    /// Ends a source transaction with the bookmarks of tables whose rows are kept in place of a load.
    void add_kept(Batch& batch);

private:
    void decide(TableSync& sync, Target& target, const TableFacts& facts);
    void require_no_loaded_child(const TableSync& parent) const;
    void open_snapshot();
    void begin_group(Batch& batch, const StreamPosition& place);
    void end_group(Batch& batch);

    TableRouting& routing_;
    const PipelineConfig& pipeline_;
    const Limits& limits_;
    const bool loads_;
    std::vector<TableSync*> planned_;
    std::size_t described_ = 0;  ///< How many of them have their `references`.
    std::vector<TableSync*> waiting_;
    std::vector<TableSync*> kept_;
    Lsn last_snapshot_ = 0;

    std::unique_ptr<Snapshot> snapshot_;
    std::deque<std::vector<TableSync*>> groups_;
    std::map<const TableSync*, TableCopy> copies_;  ///< Of the first group, once it has begun.
    std::size_t copying_ = 0;
};

}  // namespace rh::postgres
