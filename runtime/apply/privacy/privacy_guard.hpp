#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <vector>

#include "apply/commit/targets.hpp"
#include "apply/row/table_applier.hpp"
#include "state/columns.hpp"

namespace rh {

/// Lets no change be written that would leak what its entry hides, or mix two rules in one table, and keeps the records
/// by which that is told.
///
/// It looks closely at the first change of each version of a table, and works out which later ones could tell it
/// anything new. For all others it costs a few comparisons.
///
/// A reload must get past a changed rule, as it is the cure. Its begin and its clear are let through, and the table is
/// judged at the change after them, by what the clear has left.
class PrivacyGuard {
public:
    PrivacyGuard(Runtime& runtime, const Catalog& catalog, Targets& targets);

    /// Stores, in the targets' open transactions, what is known of the tables before any change.
    void start();

    [[nodiscard]] bool is_routine(const Change& change) const {
        if (!is_on_) return true;
        if (change.table->slot >= watches_.size() || !reloads_.empty()) return false;
        const Watch& watch = watches_[change.table->slot];
        if (watch.version != change.table) return false;
        const auto has = [](Row image) {
            return [=](std::size_t at) { return !image.empty() && !image[at].is_absent(); };
        };
        if (std::ranges::any_of(watch.awaited, has(change.after)) ||
            std::ranges::any_of(watch.awaited, has(change.before)))
            return false;
        return change.operation != Operation::Insert ||
               (!watch.awaits_insert && std::ranges::all_of(watch.expected, has(change.after)));
    }
    /// For a change that is not routine. It throws what stops it. No writes may be queued.
    void admit(const Change& change, TableApplier& table);
    /// The table has been set up anew, so what was stored of it may have been undone.
    void forget(const SourceTable& table);

    /// After a refresh, with the write locks held: has a daemon that still runs the old rules start again.
    void announce_new_rules();
    [[nodiscard]] bool has_findings() const { return findings_ && !findings_->record.columns.empty(); }
    /// After a stop, with the work rolled back: commits which columns were found new or gone.
    void save_findings();

private:
    struct Watch {
        const SourceTable* version = nullptr;
        std::vector<std::size_t> awaited;
        std::vector<std::size_t> expected;
        bool awaits_insert = false;
    };
    struct Reloaded {
        const SourceTable* source = nullptr;
        TableApplier* table = nullptr;
        std::uint64_t clears_before = 0;
    };
    struct Findings {
        std::size_t into = 0;
        state::TableRecord record;
    };

    state::ColumnTable& records(std::size_t into);
    void start(std::size_t into);
    void judge(const SourceTable& source, TableApplier& table, const Change* change, const Reloaded* reloaded);
    void judge_unnamed(const SourceTable& source, const Change& change,
                       const std::optional<state::TableRecord>& stored);
    void note_routes(const TableRule& rule, const state::TableRecord& record);
    void update_predecessors(const TableRule& rule, const state::TableRecord& record);
    void note_streaming(std::size_t into);

    Runtime& runtime_;
    const Catalog& catalog_;
    const PipelineConfig& pipeline_;
    Targets& targets_;
    const bool is_on_;  ///< A dry run and an exit's test store nothing.
    bool has_started_ = false;

    std::deque<std::optional<state::ColumnTable>> records_;  ///< For each target.
    std::vector<Watch> watches_;                             ///< By slot.
    std::vector<Reloaded> reloads_;
    std::vector<bool> has_new_rules_;  ///< For each target.
    std::optional<Findings> findings_;
};

}  // namespace rh
