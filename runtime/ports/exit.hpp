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

enum class WriteKind : std::uint8_t { Mapped, Insert, Update, Upsert, Delete, DeleteIfPresent };

/// What an exit can ask of the runtime during a call. Arguments are copied where they must last.
///
/// Each throws `Error`, which an adapter must keep from crossing into the library. The pipeline remembers that error
/// and fails the change with it whatever the exit then returns, so no fault can be swallowed.
class Services {
public:
    virtual ~Services() = default;

    /// Inserts a row into a table of the change's target. Values are converted to the columns' types.
    virtual void emit(std::string_view table, std::span<const NamedValue> row) = 0;
    virtual std::uint64_t sql(std::string_view statement, Row parameters, RowSink* rows) = 0;
    /// Runs a nested map on a row or, with none, on its own source. Its failure is returned, for the exit to judge.
    virtual std::optional<Failure> run(std::string_view pipeline, std::optional<std::span<const NamedValue>> row) = 0;
    virtual void put(std::string_view path, std::string_view bytes) = 0;
    /// Adds to a counter of the summary. It is undone with the change.
    virtual void count(std::string_view counter, std::int64_t amount) = 0;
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
    /// Differs between any two passes of a change through the chain, so an adapter can reuse in the after call what
    /// it built for the before call.
    std::uint64_t pass = 0;
    Arena* arena = nullptr;
    Services* services = nullptr;
};

enum class Verdict : std::uint8_t { Ok, Skip, Handled };

enum class ConflictKind : std::uint8_t { Present, Missing, Differs };

/// One configured exit on one table.
class Exit {
public:
    virtual ~Exit() = default;

    /// Those that it implements, narrowed by `points:`.
    [[nodiscard]] virtual PointSet points() const = 0;
    /// Tables that it needs in the target.
    [[nodiscard]] virtual std::vector<Table> tables() const { return {}; }

    /// A failure is thrown as a row `Error` with the exit's message ID; `rowhook::retry()` has the code RHRETRY.
    virtual Verdict call(Call& call) = 0;

    [[nodiscard]] virtual bool settles_conflicts() const { return false; }
    /// Ok lets the source win, with the final image as the exit leaves it; any other verdict keeps the target.
    /// `current` is the target's row, or empty where there is none.
    virtual Verdict on_conflict(Call& /*call*/, ConflictKind /*kind*/, Row /*current*/) { return Verdict::Ok; }

    /// After the target has committed, and after any work has been undone. A failure in them is logged.
    virtual void on_commit() noexcept {}
    virtual void on_rollback() noexcept {}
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
    std::vector<std::vector<std::string>> unique_indexes;  ///< As in `TableFacts`.
};

/// A loaded library. It must outlive the exits that it creates.
class ExitLibrary {
public:
    virtual ~ExitLibrary() = default;
    /// Wrong params or another layout are usage errors.
    virtual std::unique_ptr<Exit> create(const ExitSetup& setup) = 0;
};

}  // namespace rh
