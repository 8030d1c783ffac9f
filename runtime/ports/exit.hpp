#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/pipeline_config.hpp"
#include "model/arena.hpp"
#include "model/change.hpp"
#include "model/identity/schema_change.hpp"
#include "model/point.hpp"
#include "ports/target.hpp"

/// The one interface that native, classic and isolated exits are adapted to.
namespace rh {

/// Add is for emitted rows alone: the key finds the row or starts it, and each other value is added to its column.
enum class WriteKind : std::uint8_t { Mapped, Insert, Update, Upsert, Delete, DeleteIfPresent, Add };

/// A way to find one row of a table of the target, which an exit declares when it is set up.
struct Lookup {
    std::string table;
    std::vector<std::string> on;       ///< The columns that a key is compared with, by the database's `=`.
    std::vector<std::string> columns;  ///< Those that are returned.
    /// Of several rows with a key, the one with the highest value here is found. If it is empty, several are RHLOOKUP.
    std::string last_by;
};

/// What an exit can ask of the runtime during a call. Arguments are copied where they must last.
///
/// Each throws `Error`, which an adapter must keep from crossing into the library. The pipeline remembers that error
/// and fails the change with it whatever the exit then returns, so no fault can be swallowed.
class Services {
public:
    virtual ~Services() = default;

    /// Writes a row to a table of the change's target. Values are converted to the columns' types. All kinds but Insert
    /// find the row by the key that the exit declared the table with, or else by its primary key.
    virtual void emit(std::string_view table, std::span<const NamedValue> row, WriteKind kind) = 0;
    virtual std::uint64_t sql(std::string_view statement, Row parameters, RowSink* rows) = 0;
    /// Runs a statement whose result is not wanted. In a batch it is queued, and its failure has the batch redone.
    virtual void execute(std::string_view statement, Row parameters) = 0;
    /// `lookup` is an index into the caller's `ExitTraits::lookups`. The row lasts until the next service is called.
    virtual std::optional<Row> look_up(std::size_t lookup, Row key) = 0;
    /// Says that this key is likely to be looked up, after those that were named before.
    virtual void expect(std::size_t lookup, Row key) = 0;
    /// Runs a nested map on a row or, with none, on its own source. Its failure is returned, for the exit to judge.
    virtual std::optional<Failure> run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) = 0;
    virtual void put(std::string_view path, std::string_view bytes) = 0;
    /// Adds to a counter of the summary. It is undone with the change.
    virtual void count(std::string_view counter, std::int64_t amount) = 0;
    /// Keeps a message for the caller's `on_committed`. It is undone with the change.
    virtual void after_commit(std::string_view /*message*/) {
        fail(Fault::Row, code::misuse, "after_commit: the exit has no on_committed to get the message", "give it one");
    }
    /// Asks for the subscription to stop after the change's source transaction.
    virtual void stop() {}
};

/// One change on its way through the exits of a table. The pipeline reuses the object from change to change.
struct Call {
    Point point = Point::BeforeInsert;
    const Change* change = nullptr;  ///< Its `table` describes the before and after images.
    /// Describes the final images. Like the source's, it is replaced by versions that append or widen columns.
    const Table* target = nullptr;
    /// Empty where the operation has none. What an exit stores here conforms to `target` and lives in `arena`.
    /// Only before points and conflicts may write.
    MutableRow final;
    MutableRow old_final;
    WriteKind write_as = WriteKind::Mapped;
    /// One of the rule's `routes`, or empty for its own table: where the write goes, and where an update finds its row.
    std::string_view route;
    std::string_view old_route;
    /// Differs between any two passes of a change through the chain, so an adapter can reuse in the after call what
    /// it built for the before call.
    std::uint64_t pass = 0;
    Arena* arena = nullptr;
    Services* services = nullptr;
    bool is_repeated = false;  ///< It only tells the exit again of a change that has been applied.
};

enum class Verdict : std::uint8_t { Ok, Skip, Handled };
constexpr std::string_view name_of(Verdict verdict) {
    if (verdict == Verdict::Ok) return "ok";
    return verdict == Verdict::Skip ? "skip" : "handled";
}

enum class ConflictKind : std::uint8_t { Present, Missing, Differs };

/// What an exit implements and has declared. It is fixed once the exit has been created.
struct ExitTraits {
    PointSet points = 0;  ///< Narrowed by `points:`.
    bool settles_conflicts = false;
    bool hears_commits = false;
    bool hears_rollbacks = false;
    bool sees_upcoming = false;
    bool takes_messages = false;
    bool shares_state = false;  ///< With the exits of other tables, so all their calls must come in order.
    std::vector<Table> tables;  ///< Those that it needs in the target.
    std::vector<Lookup> lookups;
    std::vector<Column> widened;  ///< Columns of the final image that must also hold these types.
    /// The only tables that its statements read, beside the one that each writes. Nothing where it has not said.
    std::optional<std::vector<std::string>> reads;
};

/// One configured exit on one table.
class Exit {
public:
    virtual ~Exit() = default;

    [[nodiscard]] const ExitTraits& traits() const { return traits_; }
    [[nodiscard]] PointSet points() const { return traits_.points; }

    /// A failure is thrown as a row `Error` with the exit's message ID; `rowhook::retry()` has the code RHRETRY.
    virtual Verdict call(Call& call) = 0;

    /// Shows it changes to rows that are likely to come next, in order and each at its before point. They share
    /// `target`, `arena` and `services`, of which only `sql`, `look_up` and `expect` work. A failure is thrown as in
    /// `call`.
    virtual void on_upcoming(std::span<Call> /*calls*/) {}

    /// Ok lets the source win, with the final image as the exit leaves it; any other verdict keeps the target.
    /// `current` is the target's row, or empty where there is none.
    virtual Verdict on_conflict(Call& /*call*/, ConflictKind /*kind*/, Row /*current*/) { return Verdict::Ok; }

    /// After the target has committed, and after any work has been undone. A failure in them is logged.
    virtual void on_commit() noexcept {}
    virtual void on_rollback() noexcept {}
    /// A message of `Services::after_commit` has committed. It comes before `on_commit`.
    virtual void on_committed(std::string_view /*message*/) noexcept {}
    /// Goes up whenever the exit has lost its memory, with the process that it ran in.
    virtual std::uint64_t life() { return 0; }
    /// The table has been migrated. It comes between two transactions, and a failure in it is logged.
    virtual void on_schema_change(const SchemaChange& /*change*/) noexcept {}

    /// An exit in another process can work ahead of the pipeline, which spares a round trip a change.
    ///
    /// `preview` shows it a before call that is expected to come, with no `services`; what it needs must be copied.
    /// The real calls follow in the same order, matched by `change`, and some may be left out. What the exit asked of
    /// the services is carried out only in the real call, so `sql` sees just what it would without previews.
    /// `drop_previews` forgets those not yet called; it always comes before their changes are freed.
    [[nodiscard]] virtual bool works_ahead() const { return false; }
    virtual void preview(const Call& /*call*/) {}
    virtual void drop_previews() noexcept {}

protected:
    ExitTraits traits_;
};

/// The two structs of a classic exit, which follow from the configuration alone.
struct ClassicTables {
    Table source;  ///< The rule's `schema`.
    Table final;   ///< That after the mapping, with `add_columns`. Its columns are found in `Call::target` by name.
};

struct ExitSetup {
    const PipelineConfig& pipeline;
    const TableRule& rule;
    const Table& source;
    /// The final image. An exit appends the columns that it declares and this lacks; the pipeline creates them.
    Table& target;
    std::optional<ClassicTables> classic;                  ///< Given where the rule has a `schema`.
    std::vector<std::vector<std::string>> unique_indexes;  ///< As in `TableFacts`, with those of the routes.
    const ExitConfig* exit = nullptr;  ///< The entry, which for a shared library need not be the one that loaded it.
};

/// A loaded library. It must outlive the exits that it creates.
class ExitLibrary {
public:
    virtual ~ExitLibrary() = default;
    /// Wrong params or another layout are usage errors.
    virtual std::unique_ptr<Exit> create(const ExitSetup& setup) = 0;
    /// Whether its exits share state, so that all the entries of a pipeline that name it must use this one copy.
    [[nodiscard]] virtual bool is_shared() const { return false; }
};

}  // namespace rh
