#include "apply/errors/replay.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "apply/transactions/source_transaction.hpp"
#include "formats/stored_change.hpp"

namespace rh {
namespace {

using state::ErrorRow;
using state::ErrorState;
/// The rows of a source transaction that was held whole, or else one row.
using Unit = std::span<ErrorRow>;

constexpr std::uint64_t rows_a_turn = 500;

bool in_one_unit(const ErrorRow& a, const ErrorRow& b) {
    return a.unit != 0 && a.unit == b.unit;
}

/// What a refresh claims the row's table as, where the rule has a bare name.
state::HeldKey bare_table_of(const ErrorRow& row) {
    const std::size_t dot = row.table_name.find('.');
    if (dot == std::string::npos) return {};
    const Table source{.schema = row.table_name.substr(0, dot), .name = row.table_name.substr(dot + 1)};
    return HeldKeyMaker(source, row.target_table, {}).bare_table();
}

/// One walk through one target's error table. The keys of the rows that stay block the later ones, as in the stream.
class Walk {
public:
    Walk(Session& session, std::size_t target_index, const ErrorEdit& edit, EditedErrors& edited)
        : session_(session),
          applier_(session.applier()),
          target_index_(target_index),
          target_(*session.targets()[target_index]),
          edit_(edit),
          edited_(edited) {}

    void run() {
        target_.write_lock().make_exclusive();
        target_.quarantine().stop_tracking_keys();
        settle_doubts();
        for (std::uint64_t after = 0;;) {
            if (applier_.runtime().is_stopping())
                fail(Fault::Fatal, {}, "interrupted before the last held change", "run it again to go on");
            target_.ensure_begun();
            std::vector<ErrorRow> rows = next_rows(after);
            if (rows.empty()) break;
            after = rows.back().id;
            for (auto first = rows.begin(); first != rows.end();) {
                const auto end = std::find_if_not(first + 1, rows.end(),
                                                  [&](const ErrorRow& row) { return in_one_unit(*first, row); });
                settle({first, end});
                first = end;
            }
            end_turn();
            // It has seen the end under the lock. A daemon can go on adding rows for ever.
            if (rows.size() < rows_a_turn) break;
        }
        session_.roll_back();
    }

private:
    std::vector<ErrorRow> next_rows(std::uint64_t after) {
        std::vector<ErrorRow> rows = target_.quarantine().table().page(after, rows_a_turn, true);
        for (bool unit_may_go_on = !rows.empty() && rows.back().unit != 0; unit_may_go_on;) {
            std::vector<ErrorRow> more = target_.quarantine().table().page(rows.back().id, rows_a_turn, true);
            const auto end = std::find_if_not(more.begin(), more.end(),
                                              [&](const ErrorRow& row) { return in_one_unit(rows.back(), row); });
            unit_may_go_on = !more.empty() && end == more.end();
            std::move(more.begin(), end, std::back_inserter(rows));
        }
        return rows;
    }

    /// These stand if the commit is not answered.
    void note_doubts() {
        for (ErrorRow row : turn_) {
            if (row.is_open()) continue;
            row.state = ErrorState::Held;
            row.message = "the target did not confirm the commit, so see the error table for its state";
            edited_[{target_index_, row.id}] = std::move(row);
        }
    }

    void settle_doubts() {
        for (auto& [place, row] : edited_) {
            if (place.first != target_index_ || !row.is_open()) continue;
            row = target_.quarantine().table().find(row.id).value_or(row);
            row.payload.clear();
        }
    }

    void end_turn() {
        if (edit_.dry_run || turn_.empty()) {
            session_.roll_back();
        } else {
            target_.write_lock().publish_error_edits();
            for (const std::unique_ptr<TargetTransaction>& target : session_.targets()) {
                if (target.get() != &target_ && target->is_open()) session_.commit(*target);
            }
            note_doubts();
            session_.commit(target_);
        }
        for (ErrorRow& row : std::exchange(turn_, {})) edited_[{target_index_, row.id}] = std::move(row);
    }

    void settle(Unit unit) {
        const bool is_blocked = std::any_of(unit.begin(), unit.end(), [&](const ErrorRow& row) {
            return staying_.blocks(row.held_key) || staying_.blocks(bare_table_of(row));
        });
        if (edit_.action == ErrorEdit::Action::Discard) {
            discard(unit, is_blocked);
        } else {
            replay(unit, is_blocked);
        }
        for (const ErrorRow& row : unit) {
            if (row.is_open()) staying_.add(row.held_key);
        }
    }

    void discard(Unit unit, bool is_blocked) {
        for (ErrorRow& row : unit) {
            if (edit_.is_chosen(target_index_, row)) {
                store(row, ErrorState::Discarded);
            } else if (row.state == ErrorState::Waiting && !is_blocked) {
                row.message = "the change that it waited for has been discarded";
                store(row, ErrorState::Held);
            }
        }
    }

    void replay(Unit unit, bool is_blocked) {
        const bool is_chosen = std::any_of(unit.begin(), unit.end(),
                                           [&](const ErrorRow& row) { return edit_.is_chosen(target_index_, row); });
        const bool is_let_go = !is_blocked && unit.front().state == ErrorState::Waiting;
        if (!is_chosen && !is_let_go) return;
        if (const std::string_view reason = why_not(unit, is_blocked); !reason.empty()) {
            for (ErrorRow& row : unit) {
                row.message = reason;
                note(row);
            }
            return;
        }
        const bool succeeded = edit_.dry_run || apply(unit);
        for (ErrorRow& row : unit) store(row, succeeded ? ErrorState::Replayed : ErrorState::Held);
    }

    /// Empty where the unit can be tried.
    std::string_view why_not(Unit unit, bool is_blocked) {
        if (is_blocked) return "an earlier change of its key is still held";
        for (const ErrorRow& row : unit) {
            if (row.held_key.table == 0 && !edit_.force)
                return "its table could not be told, so later changes may have passed it; replay it with --force";
            // The others go on, or a table with changes under two keys could never be emptied.
            if (!applier_.cipher().can_decrypt(row.payload))
                return "`error_key` does not open it; set that to the key that it was held under, and replay again";
            if (!staying_.empty() && has_held_parent(row)) return "a change of its parent row is still held";
        }
        return {};
    }

    void restore(const ErrorRow& row) {
        batch_.clear();
        restore_change(applier_.cipher().decrypt(row.payload), applier_.catalog(), batch_,
                       applier_.runtime().config.limits);
    }

    bool has_held_parent(const ErrorRow& row) {
        restore(row);
        return std::any_of(batch_.changes.begin(), batch_.changes.end(), [&](const Change& change) {
            if (change.table == nullptr || !is_the_held_one(change, row)) return false;
            applier_.triggers().admit(*change.table);
            return applier_.triggers().parents_of(*change.table).block(change, staying_, applier_.cipher());
        });
    }

    bool apply(Unit unit) {
        for (const std::unique_ptr<TargetTransaction>& target : session_.targets()) target->effects().remember_counts();
        Savepoint savepoint(applier_.savepoints());
        for (ErrorRow& row : unit) {
            std::optional<Failure> failure = apply(row);
            const bool has_done_more = &row != &unit.front() || transaction_.has_begun();
            if (!failure && &row == &unit.back()) failure = end_transaction();
            if (!failure) continue;
            transaction_.abandon();
            if (has_done_more) target_.effects().tell_of_rollback();
            savepoint.undo();
            for (const std::unique_ptr<TargetTransaction>& target : session_.targets())
                target->effects().restore_counts();
            row.code = failure->code;
            row.message = describe(*failure);
            return false;
        }
        savepoint.keep();
        return true;
    }

    std::optional<Failure> end_transaction() {
        std::optional<SourceTransaction::Refusal> refusal = transaction_.end();
        return refusal ? std::optional(std::move(refusal->failed.failure)) : std::nullopt;
    }

    std::optional<Failure> apply(const ErrorRow& row) {
        restore(row);
        bool has_an_entry = false;
        for (Change& change : batch_.changes) {
            if (!is_the_held_one(change, row)) continue;
            has_an_entry = true;
            change.origin.is_partial = change.origin.is_partial || row.unit == 0;
            TableApplier* const table = applier_.table_for(change);
            std::optional<ChangeFailure> failed = transaction_.enter(change, table);
            if (!failed) failed = applier_.attempt(change, table, true);
            if (failed) return std::move(failed->failure);
        }
        if (has_an_entry) return std::nullopt;
        return Failure{Fault::Row, code::missing,
                       "no entry of `tables` takes this change to the table that it was held for",
                       "list that table again, or discard the change"};
    }

    /// A source table that is listed several times was held for one of its rules.
    [[nodiscard]] bool is_the_held_one(const Change& change, const ErrorRow& row) const {
        if (row.held_key.table == 0 || change.table == nullptr) return true;
        const TableRule& rule = applier_.pipeline().tables[change.table->rule];
        return rule.into == target_index_ && target_name(rule, *change.table) == row.target_table;
    }

    void store(ErrorRow& row, ErrorState state) {
        row.state = state;
        if (!edit_.dry_run) target_.quarantine().table().update(row);
        note(row);
    }

    void note(ErrorRow& row) {
        row.payload.clear();
        turn_.push_back(row);
    }

    Session& session_;
    ChangeApplier& applier_;
    std::size_t target_index_;
    TargetTransaction& target_;
    const ErrorEdit& edit_;
    EditedErrors& edited_;
    SourceTransaction transaction_{applier_};
    HeldKeys staying_;
    Batch batch_;
    std::vector<ErrorRow> turn_;
};

}  // namespace

void edit_errors(Session& session, const ErrorEdit& edit, EditedErrors& edited) {
    for (std::size_t target = 0; target < session.targets().size(); ++target) Walk(session, target, edit, edited).run();
}

}  // namespace rh
