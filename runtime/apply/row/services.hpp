#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "apply/commit/target_transaction.hpp"
#include "apply/runtime.hpp"

namespace rh {

/// Runs the pipelines that exits call.
class NestedMaps {
public:
    virtual ~NestedMaps() = default;
    /// `origin` is the calling change's, with a digest that is this call's alone.
    virtual std::optional<Failure> run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row,
                                       const Origin& origin) = 0;
};

/// What the exits of one table ask of the runtime, kept together for each change so that it can be undone as one.
class CallServices final : public Services {
public:
    CallServices(Runtime& runtime, TargetTransaction& target, NestedMaps& nested, const Call& call)
        : runtime_(runtime), target_(target), nested_(nested), call_(call) {}

    /// Gives emitted rows the types of `table`, which a target that enforces none does not remember.
    void declare(const Table& table);

    void begin_change() {
        if (is_used_) forget_change();
    }
    /// Which exit of the chain is running, from 0.
    void set_caller(std::size_t exit) { caller_ = exit; }
    [[nodiscard]] std::size_t caller() const { return caller_; }
    /// Throws what a service threw during the exit's call, whatever the exit made of it.
    void rethrow() const {
        if (failure_) [[unlikely]]
            throw_failure();
    }
    [[nodiscard]] bool is_used() const { return is_used_; }
    /// Whether `sql` or `run` has ever been called.
    [[nodiscard]] bool has_asked_target() const { return has_asked_target_; }
    [[nodiscard]] bool has_unwritten_rows() const { return !emitted_.empty(); }
    /// On a failure, `caller` is the exit that emitted the row.
    void write_emitted();
    void add_counters_to(Counts& counts) const;

    void emit(std::string_view table, std::span<const NamedValue> row, WriteKind kind) override;
    void execute(std::string_view statement, Row parameters) override { sql(statement, parameters, nullptr); }
    std::optional<Row> look_up(std::size_t /*lookup*/, Row /*key*/) override { return std::nullopt; }
    void expect(std::size_t /*lookup*/, Row /*key*/) override {}
    std::uint64_t sql(std::string_view statement, Row parameters, RowSink* rows) override;
    std::optional<Failure> run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) override;
    void put(std::string_view path, std::string_view bytes) override;
    void count(std::string_view counter, std::int64_t amount) override;

private:
    struct EmitTable {
        Table definition;
        std::unique_ptr<TargetTable> table;
        TableWriteBuffer buffer;
    };
    struct Emitted {
        EmitTable* into;
        Row row;
        std::size_t caller;
    };

    template <class Service>
    auto serve(Service service);
    EmitTable& emit_table(std::string_view name);
    void catch_up();
    void forget_change();
    [[noreturn]] void throw_failure() const;

    Runtime& runtime_;
    TargetTransaction& target_;
    NestedMaps& nested_;
    const Call& call_;

    std::map<std::string, Table, std::less<>> declared_;
    std::map<std::string, EmitTable, std::less<>> emit_tables_;
    std::uint64_t tables_version_ = 0;

    bool has_asked_target_ = false;
    bool is_used_ = false;
    std::size_t caller_ = 0;
    std::optional<Failure> failure_;
    std::vector<Emitted> emitted_;
    std::vector<std::pair<std::string_view, std::int64_t>> counted_;
    std::map<std::string, std::uint64_t, std::less<>> runs_;
};

}  // namespace rh
