#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "apply/row/services.hpp"
#include "apply/row/table_plan.hpp"

namespace rh {

/// The exit that a failure came from.
struct FailedExit {
    std::size_t exit = 0;
    Point point = Point::BeforeInsert;
};

/// The exits of one table: which are called at each point, and which of them was running when a change failed.
class ExitChain {
public:
    /// `call` and `services` are those of every change. They and `exits` outlive the chain.
    ExitChain(const RunOptions& options, const PipelineConfig& pipeline, const SourceTable& source, Exits& exits,
              Call& call, CallServices& services);

    /// Empty until the table's first plan has created them. `list_steps` must follow that.
    Exits& exits() { return exits_; }
    void list_steps();

    void begin_change(TargetTransaction& target);
    [[nodiscard]] bool has_any(Point point) const { return !steps_at(point).empty(); }
    /// At a before point, the first verdict other than Ok ends the chain, but for the masks after Handled. A classic
    /// exit is shown `as_written`, where there is one, in place of the final image.
    Verdict call(Point point, MutableRow as_written = {});
    bool lets_source_win(ConflictKind kind, Row current);
    /// For a call that is made again between two changes.
    std::optional<Row> look_up_for(std::size_t exit, const Call& repeated, std::size_t lookup, Row key);
    /// Writes the rows that the exits have emitted and adds up their counters. A failure in that is theirs.
    void finish_services(Counts& counts);

    [[nodiscard]] std::optional<FailedExit> failed_exit() const;
    /// The exit has failed a change for good.
    void count_failure(std::size_t exit) const;
    void tell_of_rollback() noexcept;

    [[nodiscard]] bool sees_upcoming() const { return sees_upcoming_; }
    /// Shows `calls` to the exits that want to see them. Masks are applied to them on the way, so that each exit, and
    /// with `masks_all` the caller, finds the keys that will really be used.
    void show_upcoming(std::span<Call> calls, bool masks_all);

    [[nodiscard]] bool works_ahead() const { return works_ahead_; }
    /// The first exit at a point, if it takes previews: what a later one will be given is not known yet.
    [[nodiscard]] Exit* previewer(Point point, const Change& change) const;
    void drop_previews() noexcept;

private:
    using Steps = std::vector<std::size_t>;

    [[nodiscard]] const Steps& steps_at(Point point, const Change& change) const {
        return steps_[change.delivery == Delivery::Streamed ? 0 : 1][static_cast<std::size_t>(point)];
    }
    [[nodiscard]] const Steps& steps_at(Point point) const { return steps_at(point, *call_.change); }
    void look_ahead(std::size_t index, std::span<Call> calls);
    template <class Invoke>
    Verdict call_exit(std::size_t index, Invoke invoke);

    const TableRule& rule_;
    ExitTracer* tracer_;
    Call& call_;
    CallServices& services_;
    Exits& exits_;
    std::vector<ExitMeter*> meters_;  ///< One for each exit, or null.
    /// For streamed and for refreshed changes, the exits at each point.
    std::array<std::array<Steps, native_point_count + 1>, 2> steps_;
    bool works_ahead_ = false;
    bool sees_upcoming_ = false;
    std::optional<std::uint64_t> enlisted_in_;
    bool is_in_exit_ = false;
};

}  // namespace rh
