#include "apply/errors/replay.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "apply/errors/error_cursor.hpp"
#include "apply/transactions/source_transaction.hpp"
#include "formats/stored_change.hpp"

namespace rh {
namespace {

using state::ErrorRow;
using state::ErrorState;
using Entry = ErrorCursor::Entry;

constexpr std::uint64_t rows_a_turn = 500;

/// What a refresh claims the row's table as, where the rule has a bare name.
state::HeldKey bare_table_of(const ErrorRow& row) {
    const std::size_t dot = row.table_name.find('.');
    if (dot == std::string::npos) return {};
    const Table source{.schema = row.table_name.substr(0, dot), .name = row.table_name.substr(dot + 1)};
    return HeldKeyMaker(source, row.target_table, {}).bare_table();
}

/// One target in a walk. The keys of the rows that stay block the later ones, as in the stream.
struct WalkedTarget {
    std::size_t index;
    TargetTransaction& target;
    ErrorCursor cursor{target};
    HeldKeys staying;
    std::vector<ErrorRow> turn;  ///< What has been dealt with since the last commit.
    bool has_unsettled_part = false;
};

/// One target's rows of a unit.
struct UnitPart {
    WalkedTarget* of;
    ErrorCursor::Unit rows;

    [[nodiscard]] bool is_blocked() const {
        return std::ranges::any_of(rows, [&](const ErrorRow& row) {
            return of->staying.blocks(row.held_key) || of->staying.blocks(bare_table_of(row));
        });
    }
};
using UnitParts = std::vector<UnitPart>;

/// One walk through the error tables of some targets. A source transaction that several of them hold is replayed in
/// all or in none: each is walked up to its part, and the parts are then applied under one savepoint.
class Walk {
public:
    Walk(Session& session, const std::vector<std::size_t>& targets, const ErrorEdit& edit, EditedErrors& edited)
        : session_(session), applier_(session.applier()), edit_(edit), edited_(edited) {
        for (const std::size_t index : targets) walked_.push_back({index, *session.targets()[index]});
    }

    void run() {
        for (WalkedTarget& each : walked_) {
            each.target.write_lock().make_exclusive();
            each.target.quarantine().stop_tracking_keys();
            settle_doubts(each);
        }
        for (bool has_more = true; has_more;) {
            if (applier_.runtime().is_stopping())
                fail(Fault::Fatal, {}, "interrupted before the last held change", "run it again to go on");
            for (WalkedTarget& each : walked_) {
                each.target.ensure_begun();
                each.cursor.begin_turn(walked_.size() > 1);
            }
            rows_in_turn_ = 0;
            for (WalkedTarget& each : walked_) {
                while (rows_in_turn_ < rows_a_turn && each.cursor.peek() != nullptr) settle_next(each);
            }
            // If not, it has seen the end under the lock. A daemon can go on adding rows for ever.
            has_more = rows_in_turn_ >= rows_a_turn;
            end_turn();
        }
    }

private:
    /// These stand if the commit is not answered.
    void note_doubts(const WalkedTarget& walked) {
        for (ErrorRow row : walked.turn) {
            if (row.is_open()) continue;
            row.state = ErrorState::Held;
            row.message = "the target did not confirm the commit, so see the error table for its state";
            edited_[{walked.index, row.id}] = std::move(row);
        }
    }

    void settle_doubts(WalkedTarget& walked) {
        for (auto& [place, row] : edited_) {
            if (place.first != walked.index || !row.is_open()) continue;
            row = walked.target.quarantine().table().find(row.id).value_or(row);
            row.payload.clear();
        }
    }

    void end_turn() {
        const auto has_edits = [&](const TargetTransaction& target) {
            return !edit_.dry_run && std::ranges::any_of(walked_, [&](const WalkedTarget& each) {
                return &each.target == &target && !each.turn.empty();
            });
        };
        Targets& targets = session_.targets();
        if (std::ranges::any_of(targets, [&](const auto& target) { return has_edits(*target); })) {
            for (const std::unique_ptr<TargetTransaction>& target : targets) {
                if (has_edits(*target)) target->write_lock().publish_error_edits();
                if (target->is_open()) target->prepare_commit();
            }
            for (const std::unique_ptr<TargetTransaction>& target : targets) {
                if (target->is_open() && !has_edits(*target)) session_.commit(*target);
            }
        }
        // The first target holds the records whose table could not be told, which can have gone to any other.
        for (auto each = walked_.rbegin(); each != walked_.rend(); ++each) {
            if (has_edits(each->target)) {
                note_doubts(*each);
                session_.commit(each->target);
            }
            for (ErrorRow& row : std::exchange(each->turn, {})) edited_[{each->index, row.id}] = std::move(row);
        }
        session_.roll_back();
    }

    void settle_next(WalkedTarget& first) {
        UnitParts parts;
        const auto take_part = [&](WalkedTarget& of) {
            parts.push_back({&of, of.cursor.take()});
            rows_in_turn_ += parts.back().rows.size();
            of.has_unsettled_part = true;
        };
        const std::uint64_t unit = first.cursor.peek()->unit;
        take_part(first);
        for (WalkedTarget& other : walked_) {
            while (!other.has_unsettled_part && other.cursor.has_ahead(unit) && other.cursor.peek() != nullptr) {
                if (other.cursor.peek()->unit == unit) {
                    take_part(other);
                } else {
                    settle_next(other);
                }
            }
        }
        if (edit_.action == ErrorEdit::Action::Discard) {
            for (UnitPart& part : parts) discard(part);
        } else {
            replay(parts);
        }
        for (const UnitPart& part : parts) {
            part.of->has_unsettled_part = false;
            for (const ErrorRow& row : part.rows) {
                if (row.is_open()) part.of->staying.add(row.held_key);
            }
        }
    }

    void discard(UnitPart& part) {
        const bool is_blocked = part.is_blocked();
        for (ErrorRow& row : part.rows) {
            if (edit_.is_chosen(part.of->index, row)) {
                store(*part.of, row, ErrorState::Discarded);
            } else if (row.state == ErrorState::Waiting && !is_blocked) {
                row.message = "the change that it waited for has been discarded";
                store(*part.of, row, ErrorState::Held);
            }
        }
    }

    void replay(UnitParts& parts) {
        const bool is_blocked = std::ranges::any_of(parts, &UnitPart::is_blocked);
        const bool is_due = std::ranges::any_of(parts, [&](const UnitPart& part) {
            const auto is_chosen = [&](const ErrorRow& row) { return edit_.is_chosen(part.of->index, row); };
            const bool is_let_go = !is_blocked && part.rows.front().state == ErrorState::Waiting;
            return is_let_go || std::ranges::any_of(part.rows, is_chosen);
        });
        if (!is_due) return;
        std::string_view obstacle = is_blocked ? "an earlier change of its key is still held" : "";
        for (const UnitPart& part : parts) {
            if (obstacle.empty()) obstacle = why_not(part);
        }
        const bool succeeded = obstacle.empty() && (edit_.dry_run || apply(parts));
        for (UnitPart& part : parts) {
            for (ErrorRow& row : part.rows) {
                if (obstacle.empty()) {
                    store(*part.of, row, succeeded ? ErrorState::Replayed : ErrorState::Held);
                } else {
                    part.of->turn.emplace_back(row).message = obstacle;
                }
            }
        }
    }

    /// Empty where it can be tried.
    std::string_view why_not(const UnitPart& part) {
        for (const Entry& row : part.rows) {
            if (row.held_key.table == 0 && !edit_.force)
                return "its table could not be told, so later changes may have passed it; replay it with --force";
            // The others go on, or a table with changes under two keys could never be emptied.
            if (!applier_.cipher().can_decrypt(part.of->cursor.payload_of(row)))
                return "`error_key` does not open it; set that to the key that it was held under, and replay again";
            if (!part.of->staying.empty() && has_held_parent(*part.of, row))
                return "a change of its parent row is still held";
        }
        return {};
    }

    void restore(const WalkedTarget& from, const Entry& row) {
        batch_.clear();
        restore_change(applier_.cipher().decrypt(from.cursor.payload_of(row)), applier_.catalog(), batch_,
                       applier_.runtime().config.limits);
    }

    bool has_held_parent(const WalkedTarget& from, const Entry& row) {
        restore(from, row);
        return std::any_of(batch_.changes.begin(), batch_.changes.end(), [&](const Change& change) {
            if (change.table == nullptr || !is_the_held_one(change, from, row)) return false;
            applier_.triggers().admit(*change.table);
            return applier_.triggers().parents_of(*change.table).block(change, from.staying, applier_.cipher());
        });
    }

    bool apply(UnitParts& parts) {
        for (const std::unique_ptr<TargetTransaction>& target : session_.targets()) target->effects().remember_counts();
        Savepoint savepoint(applier_.savepoints());
        for (UnitPart& part : parts) {
            for (Entry& row : part.rows) {
                std::optional<Failure> failure = apply(*part.of, row);
                const bool has_done_more = &row != &part.rows.front() || transaction_.has_begun();
                if (!failure && &row == &parts.back().rows.back()) failure = end_transaction();
                if (!failure) continue;
                transaction_.abandon();
                for (const UnitPart* done = parts.data(); done != &part; ++done)
                    done->of->target.effects().tell_of_rollback();
                if (has_done_more) part.of->target.effects().tell_of_rollback();
                savepoint.undo();
                for (const std::unique_ptr<TargetTransaction>& target : session_.targets())
                    target->effects().restore_counts();
                row.code = failure->code;
                row.message = describe(*failure);
                return false;
            }
        }
        savepoint.keep();
        return true;
    }

    std::optional<Failure> end_transaction() {
        std::optional<SourceTransaction::Refusal> refusal = transaction_.end();
        return refusal ? std::optional(std::move(refusal->failed.failure)) : std::nullopt;
    }

    std::optional<Failure> apply(const WalkedTarget& from, const Entry& row) {
        restore(from, row);
        bool has_an_entry = false;
        for (Change& change : batch_.changes) {
            if (!is_the_held_one(change, from, row)) continue;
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
    [[nodiscard]] bool is_the_held_one(const Change& change, const WalkedTarget& from, const ErrorRow& row) const {
        if (row.held_key.table == 0 || change.table == nullptr) return true;
        const TableRule& rule = applier_.pipeline().tables[change.table->rule];
        return rule.into == from.index && target_name(rule, *change.table) == row.target_table;
    }

    void store(WalkedTarget& in, ErrorRow& row, ErrorState state) const {
        row.state = state;
        if (!edit_.dry_run) in.target.quarantine().table().update(row);
        in.turn.push_back(row);
    }

    Session& session_;
    ChangeApplier& applier_;
    const ErrorEdit& edit_;
    EditedErrors& edited_;
    std::vector<WalkedTarget> walked_;
    std::uint64_t rows_in_turn_ = 0;
    SourceTransaction transaction_{applier_};
    Batch batch_;
};

bool may_hold_transactions(Session& session) {
    return session.applier().pipeline().whole_transactions ||
           std::ranges::any_of(session.targets(),
                               [](const auto& target) { return !target->quarantine().table().open_units(0).empty(); });
}

}  // namespace

void edit_errors(Session& session, const ErrorEdit& edit, EditedErrors& edited) {
    session.nested_maps().begin_replay();
    std::vector<std::size_t> targets(session.targets().size());
    std::iota(targets.begin(), targets.end(), 0);
    // Otherwise one target is locked at a time, and a daemon can go on with the others.
    if (edit.action == ErrorEdit::Action::Replay && targets.size() > 1 && may_hold_transactions(session)) {
        Walk(session, targets, edit, edited).run();
    } else {
        for (const std::size_t target : targets) Walk(session, {target}, edit, edited).run();
    }
    if (!edit.dry_run) session.nested_maps().prune_calls();
}

}  // namespace rh
