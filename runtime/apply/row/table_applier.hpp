#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "apply/batch/batch_policy.hpp"
#include "apply/errors/held_keys.hpp"
#include "apply/row/services.hpp"
#include "apply/row/table_plan.hpp"
#include "mapping/mapping.hpp"
#include "state/conflicts.hpp"

namespace rh {

/// The way of one source table to its target: mapping, before exits, write, after exits.
class TableApplier final : private ConflictHost {
public:
    /// The exit that a failure came from.
    struct FailedExit {
        std::size_t exit = 0;
        Point point = Point::BeforeInsert;
    };

    /// The after exits of a change whose write is queued.
    struct AfterCall {
        TableApplier* table = nullptr;
        const Change* change = nullptr;
        MutableRow final;
        MutableRow old_final;
        WriteKind write_as = WriteKind::Mapped;
        Verdict verdict = Verdict::Ok;
        std::uint64_t pass = 0;
    };

    TableApplier(Runtime& runtime, const PipelineConfig& pipeline, TargetTransaction& target, NestedMaps& nested,
                 const SourceTable& source, Summary& summary);

    [[nodiscard]] const TableRule& rule() const { return rule_; }
    [[nodiscard]] const std::string& target_name() const { return target_name_; }
    [[nodiscard]] const TableFacts* facts() const;
    Counts& counts() { return target_.counts(summary_index_); }
    [[nodiscard]] const HeldKeyMaker& held_key_maker() const { return *held_key_maker_; }
    /// Whether a failure can be followed by anything but a stop.
    [[nodiscard]] bool can_go_on() const { return can_go_on_; }

    [[nodiscard]] bool fits(const SourceTable& source) const {
        return &source == source_ && ddl_undone_ == target_.ddl_undone();
    }
    /// Makes the route and the target's tables ready for a version of the source table.
    void fit(const SourceTable& source);

    /// Takes a change all the way and counts it, or throws. `safe_level` is the savepoint up to which a write must be
    /// protected even if it is the change's only step.
    void apply(const Change& change, std::size_t safe_level);

    /// A table's first changes go one by one, which shows whether its exits need the target's answers.
    [[nodiscard]] bool can_queue(const Change& change) const {
        return queues_ && warm_up_ == 0 && is_about_a_row(change.operation) && change.delivery != Delivery::Snapshot;
    }
    void stop_queueing() {
        queues_ = false;
        has_needed_answers_ = true;
    }
    /// As `apply`, while the target's queue is taking. What must last goes into `arena`; after exits are left for
    /// later.
    void apply_queued(const Change& change, Arena& arena, std::vector<AfterCall>& after_calls);
    void call_after(const AfterCall& call, Arena& arena);

    /// After a failure: where it came from, and whether the change had done anything that needs undoing.
    [[nodiscard]] std::optional<FailedExit> failed_exit() const;
    [[nodiscard]] bool has_left_work() const { return has_written_ || services_.is_used(); }
    void tell_of_rollback() noexcept;
    /// The exit has failed a change for good.
    void count_failure(std::size_t exit) const;

    [[nodiscard]] bool works_ahead() const { return works_ahead_; }
    void preview(const Change& change);
    void drop_previews() noexcept;

private:
    struct Step {
        Exit* exit;
        std::size_t index;
        bool is_classic;
    };
    using Steps = std::vector<Step>;

    void list_steps();
    void set_up_tables(const TablePlan& layout);
    [[nodiscard]] const Steps& steps_at(Point point, const Change& change) const {
        return steps_[change.delivery == Delivery::Streamed ? 0 : 1][static_cast<std::size_t>(point)];
    }
    void begin_change(const Change& change, Arena& arena);
    void begin_call(const Change& change, Arena& arena);
    void end_change(Verdict verdict);
    void write_what_exits_asked();
    Verdict call_exits(Point point);
    void call_after_exits(Point point, MutableRow as_written);
    template <class Invoke>
    Verdict call_exit(std::size_t index, Invoke invoke);
    template <class Invoke>
    Verdict watch_call(std::size_t index, Invoke invoke);
    [[nodiscard]] bool is_suppressed(Operation operation) const;
    [[nodiscard]] WriteKind write_kind(const Change& change) const;
    Written write(const Change& change);
    void count(const Change& change, Verdict verdict, const Written& written);

    bool exit_lets_source_win(ConflictKind kind, Row current) override;
    void record(ConflictKind kind, bool source_won, Row current) override;

    Runtime& runtime_;
    const PipelineConfig& pipeline_;
    const TableRule& rule_;
    TargetTransaction& target_;
    std::string target_name_;
    std::size_t summary_index_;
    bool can_go_on_;
    bool is_watched_;  ///< By a probe or by meters.

    const SourceTable* source_ = nullptr;
    std::uint64_t ddl_undone_ = 0;
    std::deque<TablePlan> layouts_;  ///< The last is current; exits can still point into earlier ones.
    const ImageMapper* images_ = nullptr;
    ExitChain exits_;
    std::vector<ExitMeter*> meters_;  ///< One for each exit, or null.
    /// For streamed and for refreshed changes, the exits at each point.
    std::array<std::array<Steps, point_count + 1>, 2> steps_;
    bool works_ahead_ = false;
    std::unique_ptr<TargetTable> table_;
    std::unique_ptr<Mapping> mapping_;
    bool write_is_atomic_ = false;
    bool queues_ = false;
    bool has_needed_answers_ = false;
    std::uint32_t warm_up_;
    std::uint64_t passes_ = 0;
    std::optional<HeldKeyMaker> held_key_maker_;
    std::optional<state::ConflictTable> conflicts_;
    std::optional<std::uint64_t> enlisted_in_;

    Arena arena_;
    std::vector<Value> final_;
    std::vector<Value> old_final_;
    Call call_;
    CallServices services_;
    bool is_in_exit_ = false;
    bool has_written_ = false;
    bool had_conflict_ = false;
};

}  // namespace rh
