#include "compare/repair.hpp"

#include <algorithm>

#include "apply/table_setup.hpp"
#include "wiring/drivers.hpp"

namespace rh::comparison {
namespace {

using Kind = Finding::Kind;

/// A daemon waits for no more than about this many writes.
constexpr std::uint64_t rows_a_turn = 10'000;

/// One table's writes.
class Mender {
public:
    Mender(Card& card, const Yardstick& yardstick) : yardstick_(yardstick) {
        Table stored = yardstick.table();
        stored.columns.clear();
        for (std::size_t index = 0; index < yardstick.table().columns.size(); ++index) {
            if (yardstick.existing() && !yardstick.is_in_target(index)) continue;
            columns_.push_back(index);
            stored.columns.push_back(yardstick.table().columns[index]);
        }
        if (!yardstick.existing()) {
            Table wanted = stored;
            if (!has_one_row_a_key(yardstick.entry().mapping)) wanted.key.clear();
            create_or_extend(card, wanted, card.target().describe(wanted.name));
        }
        table_ = card.target().open_table(stored);
    }

    /// It counts the rows again first, since a refresh or another repair may have been quicker.
    void mend(const Finding& finding) {
        const std::vector<Value> match = narrowed(yardstick_.match_of(finding.row));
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

    const Yardstick& yardstick_;
    std::vector<std::size_t> columns_;
    std::unique_ptr<TargetTable> table_;
};

/// Takes turns with a daemon on one target. Each turn holds the write lock, and only then looks for changes that have
/// come since: a key that has none is as the source had it, so every later change will find it as it expects.
class Turns {
public:
    Turns(const MapConfig& map, const TargetConfig& target, std::function<void()> after_locking)
        : card_(BuiltInDrivers().open_target(target), map, target, marks_, summary_),
          after_locking_(std::move(after_locking)) {
        card_.set_up(false);
        card_.commit();
        card_.begin_editing_errors();
    }

    Card& card() { return card_; }

    void begin_or_go_on() {
        if (writes_ >= rows_a_turn) end();
        if (card_.is_open()) return;
        card_.enter();
        after_locking_();
    }

    /// The failure of a write that the target refuses.
    std::optional<Failure> write(VerifiedTable& report, const std::function<void()>& work) {
        ++writes_;
        card_.target().savepoint();
        try {
            work();
        } catch (const Error& error) {
            if (error.failure().fault != Fault::Row) throw;
            card_.target().undo();
            return error.failure();
        }
        card_.target().release();
        ++uncommitted_[&report];
        return std::nullopt;
    }

    void end() {
        if (!card_.is_open()) return;
        card_.announce_error_edits();
        card_.commit();
        writes_ = 0;
        for (const auto& [report, rows] : std::exchange(uncommitted_, {})) report->repaired += rows;
    }

private:
    Marks marks_;
    Summary summary_;
    Card card_;
    std::function<void()> after_locking_;
    std::uint64_t writes_ = 0;
    std::map<VerifiedTable*, std::uint64_t> uncommitted_;
};

struct Work {
    Findings* table = nullptr;
    Tally left;
    std::optional<Failure> refusal;
};

/// Returns how many rows it has mended. Those that the target refuses, and those of the other kind, are left.
std::uint64_t mend_some(Turns& turns, Work& work, bool removes, const Runtime& runtime) {
    Findings& table = *work.table;
    std::optional<Mender> mender;
    Tally left = table.new_tally();
    std::uint64_t mended = 0;
    SpiltRow storage;
    const auto take = [&](const Tally::Entry& entry) {
        if ((Findings::kind_of(entry) == Kind::Extra) != removes) return left.add(entry);
        if (runtime.is_stopping()) fail(Fault::Fatal, {}, "the repair was interrupted", "run it again");
        if (!mender) mender.emplace(turns.card(), table.yardstick);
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

void repair(const Config& config, const MapConfig& map, const RunOptions& options, Excuser& excuser,
            std::deque<Findings>& tables, std::vector<Tally> differences) {
    BuiltInDrivers drivers;
    const Runtime runtime(config, drivers, options);
    for (std::size_t into = 0; into < map.targets.size(); ++into) {
        std::vector<Work> works;
        for (std::size_t index = 0; index < tables.size(); ++index) {
            if (tables[index].yardstick.entry().into == into && differences[index].size() > 0)
                works.push_back({&tables[index], std::move(differences[index])});
        }
        if (works.empty()) continue;
        // A daemon's burst can take longer than one try.
        TargetConfig patient = map.targets[into];
        patient.lock_timeout = std::max(patient.lock_timeout, map.patience);
        Turns turns(map, patient, [&] { excuser.catch_up(tables); });
        mend_all(turns, works, runtime);
    }
}

}  // namespace rh::comparison
