#pragma once

#include <string>
#include <vector>

#include "apply/row/table_plan.hpp"

/// The one place that chooses between `row`, `batch` and `net`. `row` is the meaning of a run, and the others are
/// chosen only where nobody could tell the difference.
namespace rh {

struct ModeChoice {
    ApplyMode mode = ApplyMode::Row;
    std::string reason;
    /// Its writes can wait in a queue. In `row` mode they then go one by one and in order, down a pipeline.
    bool queues = false;
};

/// The fastest mode that a table's rule, exits and target allow.
ModeChoice choose_mode(const PipelineConfig& pipeline, const TableRule& rule, const TablePlan& plan, const Exits& exits,
                       const TargetTraits& traits);

/// Decides change by change whether that mode is used, from what the run has shown.
class BatchPolicy {
public:
    /// Inside another change, or while a change that stopped a run may be held, each needs its result at once.
    void begin_stream(bool is_inside_a_change, bool has_holds);
    void plan(const SourceTable& table, const TableRule& rule, const ModeChoice& choice);

    /// Whether the change goes into an optimistic batch. It is asked once for each change.
    bool batches(const Change& change);

    void note_applied_alone(const SourceTable& table) { ++tables_[table.slot].applied_alone; }
    /// A table that has needed the target's answer once would likely end every batch, so it leaves them for good.
    void note_needed_answer(const SourceTable& table) { tables_[table.slot].has_needed_answer = true; }
    void note_batch_kept(std::size_t changes);
    /// The next batch would likely be undone too, so it backs off.
    void note_batch_undone(std::size_t changes);

private:
    struct TableState {
        bool queues = false;
        bool has_needed_answer = false;
        std::uint64_t warm_up = 0;
        std::uint64_t applied_alone = 0;
    };

    std::vector<TableState> tables_;  ///< By slot.
    bool stream_allows_ = false;
    std::size_t back_off_ = 0;
    std::size_t last_back_off_ = 0;
};

}  // namespace rh
