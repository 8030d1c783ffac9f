#include "compare/verify/repair.hpp"

#include <algorithm>

#include "apply/privacy/privacy_check.hpp"
#include "apply/row/table_setup.hpp"
#include "apply/triggers/trigger_guard.hpp"
#include "config/policy.hpp"
#include "drivers/drivers.hpp"

namespace rh::comparison {
namespace {

using Kind = Finding::Kind;

/// A daemon waits for no more than about this many writes.
constexpr std::uint64_t rows_a_turn = 10'000;

/// One table's writes.
class Mender {
public:
    Mender(TargetTransaction& target, const RowComparator& comparator) : comparator_(comparator) {
        Table stored = comparator.table();
        stored.columns.clear();
        for (std::size_t index = 0; index < comparator.table().columns.size(); ++index) {
            if (comparator.existing() && !comparator.is_in_target(index)) continue;
            columns_.push_back(index);
            stored.columns.push_back(comparator.table().columns[index]);
        }
        if (!comparator.existing()) {
            Table wanted = stored;
            if (!has_one_row_a_key(comparator.rule().mapping)) wanted.key.clear();
            create_or_extend(target, wanted, target.connection().describe(wanted.name));
        }
        table_ = target.connection().open_table(stored);
    }

    /// It counts the rows again first, since a refresh or another repair may have been quicker.
    void mend(const Finding& finding) {
        const std::vector<Value> match = narrowed(comparator_.match_of(finding.row));
        if (!finding.mend.empty()) {
            if (table_->update(match, narrowed(finding.mend), Reach::All) == 0) fail_not_found();
        } else if (finding.kind == Kind::Missing) {
            if (table_->count(match) < finding.wanted) table_->insert(narrowed(finding.row));
        } else if (table_->count(match) > finding.wanted) {
            table_->remove(match, Reach::AnyOne);
        } else {
            fail_not_found();
        }
    }

private:
    [[noreturn]] static void fail_not_found() {
        fail(Fault::Row, code::missing,
             "the row is not found by its key: it has gone, or the key does not fit its type",
             "verify again, and mend it by hand if it stays");
    }

    [[nodiscard]] std::vector<Value> narrowed(Row row) const {
        std::vector<Value> values;
        for (const std::size_t index : columns_) values.push_back(row[index]);
        return values;
    }

    const RowComparator& comparator_;
    std::vector<std::size_t> columns_;
    std::unique_ptr<TargetTable> table_;
};

/// Takes turns with a daemon on one target. Each turn holds the write lock, and only then looks for changes that have
/// come since: a key that has none is as the source had it, so every later change will find it as it expects.
class Turns {
public:
    Turns(const PipelineConfig& pipeline, const TargetConfig& target, std::function<void()> after_locking)
        : target_(BuiltInDrivers().open_target(target), pipeline, target, savepoints_, summary_),
          after_locking_(std::move(after_locking)) {
        target_.set_up();
        target_.commit();
        target_.write_lock().make_exclusive();
        target_.quarantine().stop_tracking_keys();
    }

    TargetTransaction& target() { return target_; }

    void begin_or_go_on() {
        if (writes_ >= rows_a_turn) end();
        if (target_.is_open()) return;
        target_.ensure_begun();
        after_locking_();
    }

    /// The failure of a write that the target refuses.
    std::optional<Failure> write(VerifiedTable& report, const std::function<void()>& work) {
        ++writes_;
        target_.connection().savepoint();
        try {
            work();
        } catch (const Error& error) {
            if (error.failure().fault != Fault::Row) throw;
            target_.connection().undo();
            return error.failure();
        }
        target_.connection().release();
        ++uncommitted_[&report];
        return std::nullopt;
    }

    void end() {
        if (!target_.is_open()) return;
        target_.write_lock().publish_error_edits();
        target_.commit();
        writes_ = 0;
        for (const auto& [report, rows] : std::exchange(uncommitted_, {})) report->repaired += rows;
    }

private:
    SavepointStack savepoints_;
    Summary summary_;
    TargetTransaction target_;
    std::function<void()> after_locking_;
    std::uint64_t writes_ = 0;
    std::map<VerifiedTable*, std::uint64_t> uncommitted_;
};

struct Work {
    Findings* table = nullptr;
    PartitionedHashes left;
    std::optional<Failure> refusal;
};

/// Returns how many rows it has mended. Those that the target refuses, and those of the other kind, are left.
std::uint64_t mend_some(Turns& turns, Work& work, bool removes, const Runtime& runtime) {
    Findings& table = *work.table;
    std::optional<Mender> mender;
    PartitionedHashes left = table.new_hashes();
    std::uint64_t mended = 0;
    SpiltRow storage;
    const auto take = [&](const PartitionedHashes::Entry& entry) {
        if ((Findings::kind_of(entry) == Kind::Extra) != removes) return left.add(entry);
        if (runtime.is_stopping()) fail(Fault::Fatal, {}, "the repair was interrupted", "run it again");
        if (!mender) mender.emplace(turns.target(), table.comparator);
        std::optional<Failure> refusal = turns.write(table.report, [&] { mender->mend(table.read(entry, storage)); });
        if (!refusal) return void(++mended);
        work.refusal = std::move(refusal);
        left.add(entry);
    };
    table.each_unexcused(work.left, take, [&] { turns.begin_or_go_on(); });
    left.rest();
    work.left = std::move(left);
    return mended;
}

/// Foreign keys and unique indexes can make one row wait for another, so it goes round while that helps.
void mend_all(Turns& turns, std::vector<Work>& works, const Runtime& runtime) {
    for (std::uint64_t mended = 1; mended > 0;) {
        mended = 0;
        for (Work& work : works) mended += mend_some(turns, work, false, runtime);
        for (auto work = works.rbegin(); work != works.rend(); ++work) mended += mend_some(turns, *work, true, runtime);
    }
    turns.end();
    for (const Work& work : works) {
        if (work.left.size() > 0 && work.refusal)
            work.table->report.note("a repair fails: " + describe(*work.refusal, runtime.options.log_values));
    }
}

}  // namespace

void repair(const Config& config, const PipelineConfig& pipeline, const RunOptions& options, InFlightKeys& in_flight,
            std::deque<Findings>& tables, std::vector<PartitionedHashes> differences) {
    BuiltInDrivers drivers;
    Runtime runtime(config, drivers, options);
    std::vector<std::unique_ptr<Target>> readers(pipeline.targets.size());
    for (std::size_t index = 0; index < tables.size(); ++index) {
        if (differences[index].size() == 0 && !is_protected(pipeline.tables[tables[index].source.rule])) continue;
        const std::size_t into = tables[index].comparator.rule().into;
        if (!readers[into]) readers[into] = open_target(pipeline.targets[into], Access::ReadOnly);
        require_safe_repair(runtime, pipeline, tables[index].source, *readers[into]);
    }
    readers.clear();
    for (std::size_t into = 0; into < pipeline.targets.size(); ++into) {
        std::vector<Work> works;
        for (std::size_t index = 0; index < tables.size(); ++index) {
            if (tables[index].comparator.rule().into == into && differences[index].size() > 0)
                works.push_back({&tables[index], std::move(differences[index])});
        }
        if (works.empty()) continue;
        judge_triggers_for(pipeline);
        // A daemon's burst can take longer than one try.
        TargetConfig patient = pipeline.targets[into];
        patient.lock_timeout = std::max(patient.lock_timeout, pipeline.patience);
        Turns turns(pipeline, patient, [&] { in_flight.catch_up(tables); });
        mend_all(turns, works, runtime);
    }
}

}  // namespace rh::comparison
