#pragma once

#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "apply/transactions/call_record.hpp"
#include "apply/transactions/commit_listeners.hpp"

namespace rh {

class ChangeApplier;
class TableApplier;

/// Stands in a chain for an exit that gathers, takes messages, or is called around transactions. No other exit has one.
class Listener final : public Exit, private Services, private CallPlayback::Reader {
public:
    Listener(TableListeners& table, std::size_t index, Hearer hearer);

    [[nodiscard]] static bool is_needed_by(const ExitTraits& traits);
    [[nodiscard]] const Hearer& hearer() const { return hearer_; }
    /// Makes a logged call a second time. A failure is one of the burst, since the change has been applied.
    void deliver_again(MutableRow record);

    Verdict call(Call& call) override;
    Verdict on_conflict(Call& call, ConflictKind kind, Row current) override;
    void on_upcoming(std::span<Call> calls) override;
    void on_rollback() noexcept override;
    void on_schema_change(const SchemaChange& change) noexcept override { real_.on_schema_change(change); }

    std::size_t place = 0;  ///< Among the `CommitListeners`.

private:
    Verdict deliver(Call& call, const ConflictAtHand* conflict);
    Verdict invoke(Call& call, const ConflictAtHand* conflict);
    Verdict end_transaction(Call& call);
    std::size_t version_of(const Call& call);

    void emit(std::string_view table, std::span<const NamedValue> row, WriteKind kind) override {
        services_->emit(table, row, kind);
    }
    std::uint64_t sql(std::string_view statement, Row parameters, RowSink* rows) override {
        return services_->sql(statement, parameters, rows);
    }
    void execute(std::string_view statement, Row parameters) override { services_->execute(statement, parameters); }
    std::optional<Row> look_up(std::size_t lookup, Row key) override { return services_->look_up(lookup, key); }
    void expect(std::size_t lookup, Row key) override { services_->expect(lookup, key); }
    std::optional<Failure> run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) override;
    void put(std::string_view path, std::string_view bytes) override { services_->put(path, bytes); }
    void count(std::string_view counter, std::int64_t amount) override { services_->count(counter, amount); }
    void after_commit(std::string_view message) override;
    void stop() override { services_->stop(); }

    std::uint64_t read(std::string_view statement, Row parameters, RowSink* rows) override;
    std::optional<Row> read(std::size_t lookup, Row key) override;

    TableListeners& table_;
    CommitListeners& all_;
    std::size_t index_;  ///< In its chain.
    Hearer hearer_;
    Exit& real_;
    bool is_logged_;
    std::vector<std::pair<const SourceTable*, const Table*>> versions_;
    CallRecording recording_;
    Arena arena_;  ///< Of a second call.

    Services* services_ = nullptr;  ///< The chain's, during a call.
    Point point_ = Point::BeforeInsert;
    const Call* repeated_ = nullptr;
    bool is_ending_ = false;

    /// As things stood when its source transaction began.
    struct {
        std::uint64_t place = 0;
        std::uint64_t drops = 0;
        std::uint64_t life = 0;
    } begun_;
};

/// The listeners of one table.
class TableListeners {
public:
    /// Puts a listener in the place of each exit that needs one. Null where none does.
    static std::unique_ptr<TableListeners> wrap(ChangeApplier& applier, TableApplier& table);
    TableListeners(ChangeApplier& applier, TableApplier& table) : applier_(applier), table_(table) {}

    /// Spans one change's way through the chain, and takes back its calls and messages if that ends in a failure.
    class Pass {
    public:
        /// The savepoints up to `outer_level` can undo the change after that.
        Pass(TableListeners* table, std::size_t outer_level) {
            if (table != nullptr) [[unlikely]]
                begin(*table, outer_level);
        }
        ~Pass() {
            if (all_ != nullptr && std::uncaught_exceptions() > exceptions_) [[unlikely]]
                all_->take_back(mark_);
        }
        Pass(const Pass&) = delete;
        Pass& operator=(const Pass&) = delete;

    private:
        void begin(TableListeners& table, std::size_t outer_level);

        CommitListeners* all_ = nullptr;
        CommitListeners::Mark mark_;
        int exceptions_ = 0;
    };

    ChangeApplier& applier() { return applier_; }
    TableApplier& table() { return table_; }
    [[nodiscard]] const std::vector<Listener*>& listeners() const { return listeners_; }
    [[nodiscard]] bool has(PointSet points) const { return (points_ & points) != 0; }
    void before_commit();

    std::size_t place = 0;  ///< Among the `CommitListeners`.

private:
    ChangeApplier& applier_;
    TableApplier& table_;
    std::vector<Listener*> listeners_;  ///< The chain owns them.
    PointSet points_ = 0;
};

}  // namespace rh
