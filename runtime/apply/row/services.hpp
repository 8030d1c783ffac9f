#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "apply/commit/target_transaction.hpp"
#include "apply/row/table_plan.hpp"
#include "apply/runtime.hpp"
#include "apply/services/emit_table.hpp"
#include "apply/services/statement_plans.hpp"
#include "apply/services/table_lookup.hpp"

namespace rh {

/// Runs the pipelines that exits call.
class NestedMaps {
public:
    virtual ~NestedMaps() = default;
    /// `origin` is the calling change's, with a digest that is this call's alone.
    virtual std::optional<Failure> run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row,
                                       const Origin& origin, Delivery delivery) = 0;
};

/// What the exits of one table ask of the runtime, kept together for each change so that it can be undone as one.
class CallServices final : public Services {
public:
    CallServices(Runtime& runtime, TargetTransaction& target, NestedMaps& nested, const Call& call, const Exits& exits)
        : runtime_(runtime), target_(target), nested_(nested), call_(call), exits_(exits) {}

    /// Gives emitted rows the key of `table`, and its types where the target does not remember them.
    void declare(const Table& table);
    /// Between batches: another instance has taken the exit's place.
    void forget_exit(std::size_t exit) { exit_tables_.erase(exit); }

    void begin_change() {
        if (is_used_) forget_change();
    }
    /// While an exit is shown upcoming changes, it can only read.
    void begin_looking_ahead(std::size_t exit);
    void end_looking_ahead();
    /// Which exit of the chain is running, from 0.
    void set_caller(std::size_t exit) { caller_ = exit; }
    [[nodiscard]] std::size_t caller() const { return caller_; }
    /// The point of that exit: the present one, or the one at which it emitted a row that has failed.
    [[nodiscard]] Point point() const { return failed_point_.value_or(call_.point); }
    /// Throws what a service threw during the exit's call, whatever the exit made of it.
    void rethrow() const {
        if (failure_) [[unlikely]]
            throw_failure();
    }
    [[nodiscard]] bool is_used() const { return is_used_; }
    /// Whether the change has done anything that only a savepoint can undo.
    [[nodiscard]] bool has_left_work() const { return has_left_work_; }
    /// Whether an exit that has an after point has ever used the target for more than inserts.
    [[nodiscard]] bool needs_calls_in_step() const { return needs_calls_in_step_; }
    [[nodiscard]] bool has_run_map() const { return !runs_.empty(); }
    [[nodiscard]] bool has_unwritten_rows() const { return !emitted_.empty(); }
    /// On a failure, `caller` is the exit that emitted the row.
    void write_emitted();
    void add_counters_to(Counts& counts) const;

    void emit(std::string_view table, std::span<const NamedValue> row, WriteKind kind) override;
    void execute(std::string_view statement, Row parameters) override;
    std::optional<Row> look_up(std::size_t lookup, Row key) override;
    void expect(std::size_t lookup, Row key) override;
    std::uint64_t sql(std::string_view statement, Row parameters, RowSink* rows) override;
    std::optional<Failure> run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) override;
    void put(std::string_view path, std::string_view bytes) override;
    void count(std::string_view counter, std::int64_t amount) override;
    void stop() override;

private:
    /// What is kept for one exit until the target's tables change.
    struct ExitTables {
        std::optional<StatementPlans> statements;
        std::map<std::size_t, TableLookup> lookups;
    };
    struct Emitted {
        EmitTable* into;
        Row row;
        WriteKind kind;
        std::size_t caller;
        Point point;
    };

    template <class Service>
    auto serve(Service service);
    template <class Service>
    auto serve_write(const char* name, Service service);
    template <class Read>
    auto read_directly(const Footprint& footprint, Read read);
    void follow_tables();
    void note_use_of_target();
    EmitTable& emit_table(std::string_view name);
    TableLookup& table_lookup(std::size_t lookup);
    const StatementPlan& plan_of(std::string_view statement);
    void forget_change();
    [[noreturn]] void throw_failure() const;

    Runtime& runtime_;
    TargetTransaction& target_;
    NestedMaps& nested_;
    const Call& call_;
    const Exits& exits_;

    std::map<std::string, Table, std::less<>> declared_;
    std::map<std::string, EmitTable, std::less<>> emit_tables_;
    std::map<std::size_t, ExitTables> exit_tables_;
    std::uint64_t tables_version_ = 0;

    bool needs_calls_in_step_ = false;
    bool is_looking_ahead_ = false;
    bool has_left_work_ = false;
    bool is_used_ = false;
    std::size_t caller_ = 0;
    std::optional<Failure> failure_;
    std::optional<Point> failed_point_;
    std::vector<Emitted> emitted_;
    std::vector<std::pair<std::string_view, std::int64_t>> counted_;
    std::map<std::string, std::uint64_t, std::less<>> runs_;
};

}  // namespace rh
