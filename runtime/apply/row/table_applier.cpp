#include "apply/row/table_applier.hpp"

#include "apply/report/exit_meter.hpp"
#include "model/types/conform.hpp"

namespace rh {
namespace {

Point first_point(Operation operation) {
    switch (operation) {
        case Operation::Insert: return Point::BeforeInsert;
        case Operation::Update: return Point::BeforeUpdate;
        case Operation::Delete: return Point::BeforeDelete;
        case Operation::Clear: return Point::BeforeClear;
        case Operation::RefreshBegin: return Point::BeforeRefresh;
        case Operation::RefreshEnd: break;
    }
    return Point::AfterRefresh;
}

Point after(Point before) {
    return static_cast<Point>(static_cast<int>(before) + 1);
}

std::string_view name_of(Verdict verdict) {
    if (verdict == Verdict::Ok) return "ok";
    return verdict == Verdict::Skip ? "skip" : "handled";
}

}  // namespace

void TableApplier::apply(const Change& change, std::size_t safe_level) {
    arena_.clear();
    begin_change(change, arena_);
    if (warm_up_ > 0) --warm_up_;

    const Point point = first_point(change.operation);
    const bool is_refresh_mark = point >= Point::BeforeRefresh;
    if (point == Point::BeforeRefresh && change.delivery == Delivery::Snapshot) mapping_->begin_snapshot();
    Verdict verdict = call_exits(point);
    Written written;
    if (!is_refresh_mark && verdict != Verdict::Skip) {
        if (is_suppressed(change.operation)) verdict = Verdict::Handled;
        if (verdict == Verdict::Ok) {
            const bool is_last_step =
                write_is_atomic_ && !services_.has_unwritten_rows() && steps_at(after(point), change).empty();
            if (is_last_step) {
                target_.ensure_savepoint(safe_level);
            } else {
                target_.ensure_savepoint();
                has_written_ = true;
            }
            written = write(change);
        }
        const bool target_won = verdict == Verdict::Ok && written.kind == Written::Kind::Nothing;
        if (!target_won && written.row.empty()) call_exits(after(point));
        if (!target_won && !written.row.empty()) call_after_exits(after(point), written.row);
    }
    end_change(verdict);
    if (!is_refresh_mark) count(change, verdict, written);
}

void TableApplier::apply_queued(const Change& change, Arena& arena, std::vector<AfterCall>& after_calls) {
    begin_change(change, arena);
    const Point point = first_point(change.operation);
    Verdict verdict = call_exits(point);
    if (verdict == Verdict::Ok && is_suppressed(change.operation)) verdict = Verdict::Handled;
    Written written;
    if (verdict == Verdict::Ok) {
        has_written_ = true;
        const WriteKind kind = write_kind(change);
        if (kind == WriteKind::Upsert || kind == WriteKind::DeleteIfPresent) target_.queue().catch_up();
        written = write(change);
    }
    const bool calls_after = verdict != Verdict::Skip && !steps_at(after(point), change).empty();
    if (calls_after && target_.queue().is_taking()) {
        write_what_exits_asked();
        after_calls.push_back({this, &change, copy_row(call_.final, arena), copy_row(call_.old_final, arena),
                               call_.write_as, verdict, call_.pass});
    } else {
        if (calls_after) call_exits(after(point));
        end_change(verdict);
    }
    count(change, verdict, written);
}

void TableApplier::call_after(const AfterCall& call, Arena& arena) {
    services_.begin_change();
    call_ = {Point{},       call.change, call_.target, call.final, call.old_final,
             call.write_as, call.pass,   &arena,       &services_};
    call_exits(after(first_point(call.change->operation)));
    end_change(call.verdict);
}

void TableApplier::begin_change(const Change& change, Arena& arena) {
    if (enlisted_in_ != target_.transaction_number()) {
        enlisted_in_ = target_.transaction_number();
        for (const std::unique_ptr<Exit>& exit : exits_) target_.enlist(*exit);
    }
    is_in_exit_ = has_written_ = had_conflict_ = false;
    services_.begin_change();
    begin_call(change, arena);
}

void TableApplier::end_change(Verdict verdict) {
    write_what_exits_asked();
    if (runtime_.options.tracer != nullptr) runtime_.options.tracer->finished(call_, verdict);
}

void TableApplier::write_what_exits_asked() {
    if (!services_.is_used()) return;
    is_in_exit_ = true;
    if (services_.has_asked_target()) stop_queueing();
    services_.write_emitted();
    services_.add_counters_to(counts());
}

void TableApplier::begin_call(const Change& change, Arena& arena) {
    call_.arena = &arena;
    call_.pass = ++passes_;
    call_.change = &change;
    call_.write_as = WriteKind::Mapped;
    call_.final = is_about_a_row(change.operation) ? MutableRow(final_) : MutableRow();
    call_.old_final = change.operation == Operation::Update ? MutableRow(old_final_) : MutableRow();
    if (!call_.final.empty()) images_->map(change, call_.final, call_.old_final, *call_.arena);
}

template <class Invoke>
[[gnu::noinline]] Verdict TableApplier::watch_call(std::size_t index, Invoke invoke) {
    ExitTracer* const tracer = runtime_.options.tracer;
    if (tracer != nullptr) tracer->exit_called(rule_.exits[index], call_);
    Verdict verdict = Verdict::Ok;
    ExitMeter* const meter = meters_[index];
    const bool is_timed = meter != nullptr && meter->begin_call();
    try {
        verdict = invoke();
        services_.rethrow();
    } catch (const Error& error) {
        if (is_timed) meter->end_timed_call();
        if (tracer != nullptr) tracer->exit_returned(rule_.exits[index], call_, error.failure().code);
        throw;
    }
    if (is_timed) meter->end_timed_call();
    is_in_exit_ = false;
    if (tracer != nullptr) tracer->exit_returned(rule_.exits[index], call_, name_of(verdict));
    return verdict;
}

template <class Invoke>
[[gnu::always_inline]] inline Verdict TableApplier::call_exit(std::size_t index, Invoke invoke) {
    is_in_exit_ = true;
    services_.set_caller(index);
    Verdict verdict = Verdict::Ok;
    try {
        verdict = is_watched_ ? watch_call(index, invoke) : invoke();
    } catch (const Error&) {
        services_.rethrow();
        throw;
    }
    services_.rethrow();
    is_in_exit_ = false;
    return verdict;
}

[[gnu::always_inline]] inline Verdict TableApplier::call_exits(Point point) {
    call_.point = point;
    for (const Step& step : steps_at(point, *call_.change)) {
        const Verdict verdict = call_exit(step.index, [this, exit = step.exit] { return exit->call(call_); });
        if (verdict != Verdict::Ok && (bit_of(point) & before_points) != 0) return verdict;
    }
    return Verdict::Ok;
}

/// A classic exit is shown the row as it was written, where that is not the final image.
void TableApplier::call_after_exits(Point point, MutableRow as_written) {
    const MutableRow mapped = call_.final;
    call_.point = point;
    for (const Step& step : steps_at(point, *call_.change)) {
        if (step.is_classic) call_.final = as_written;
        call_exit(step.index, [&] { return step.exit->call(call_); });
        call_.final = mapped;
    }
}

bool TableApplier::is_suppressed(Operation operation) const {
    const Suppress& suppress = rule_.suppress;
    if (operation == Operation::Insert) return suppress.insert;
    if (operation == Operation::Update) return suppress.update;
    return operation == Operation::Delete ? suppress.remove : suppress.clear;
}

WriteKind TableApplier::write_kind(const Change& change) const {
    if (call_.write_as != WriteKind::Mapped) return call_.write_as;
    if (change.operation == Operation::Update) return WriteKind::Update;
    if (change.operation == Operation::Delete) return WriteKind::Delete;
    const bool may_be_there =
        change.delivery == Delivery::Snapshot || (change.delivery == Delivery::Refresh && rule_.suppress.clear);
    return may_be_there ? WriteKind::Upsert : WriteKind::Insert;
}

Written TableApplier::write(const Change& change) {
    if (change.operation == Operation::Clear) return mapping_->clear(change, *call_.arena);
    images_->require_fit(call_.final, *call_.arena);
    images_->require_fit(call_.old_final, *call_.arena);
    const MutableRow finder = call_.old_final.empty() ? call_.final : call_.old_final;
    return mapping_->write({change, write_kind(change), finder, call_.final, *call_.arena});
}

void TableApplier::count(const Change& change, Verdict verdict, const Written& written) {
    Counts& tally = counts();
    tally.conflicts += had_conflict_ ? 1 : 0;
    switch (written.kind) {
        case Written::Kind::Nothing: break;
        case Written::Kind::Inserted: tally.inserted += written.rows; break;
        case Written::Kind::Updated: tally.updated += written.rows; break;
        case Written::Kind::Deleted: tally.deleted += written.rows; break;
        case Written::Kind::Merged: tally.merged += written.rows; break;
        case Written::Kind::Cleared: ++tally.clears; break;
    }
    if (!is_record(change)) return;
    ++tally.by_operation[static_cast<std::size_t>(change.operation)];
    if (written.kind != Written::Kind::Nothing) {
        ++tally.applied;
    } else {
        ++(verdict == Verdict::Skip ? tally.skipped : tally.handled);
    }
}

bool TableApplier::exit_lets_source_win(ConflictKind kind, Row current) {
    for (std::size_t index = 0; index < exits_.size(); ++index) {
        Exit& exit = *exits_[index];
        if (!exit.settles_conflicts()) continue;
        if (call_exit(index, [&] { return exit.on_conflict(call_, kind, current); }) != Verdict::Ok) return false;
    }
    return true;
}

void TableApplier::record(ConflictKind kind, bool source_won, Row current) {
    conflicts_->add(call_, kind, source_won, current);
    had_conflict_ = true;
}

std::optional<TableApplier::FailedExit> TableApplier::failed_exit() const {
    if (!is_in_exit_) return std::nullopt;
    return FailedExit{services_.caller(), call_.point};
}

void TableApplier::tell_of_rollback() noexcept {
    for (const std::unique_ptr<Exit>& exit : exits_) exit->on_rollback();
}

void TableApplier::count_failure(std::size_t exit) const {
    if (meters_[exit] != nullptr) meters_[exit]->count_failure();
}

void TableApplier::preview(const Change& change) {
    if (!is_about_a_row(change.operation)) return;
    const Point point = first_point(change.operation);
    const Steps& steps = steps_at(point, change);
    // What a later exit will be given is not known until those before it have run.
    if (steps.empty() || !steps.front().exit->works_ahead()) return;
    arena_.clear();
    begin_call(change, arena_);
    call_.point = point;
    Call expected = call_;
    expected.services = nullptr;
    steps.front().exit->preview(expected);
}

void TableApplier::drop_previews() noexcept {
    if (!works_ahead_) return;
    for (const std::unique_ptr<Exit>& exit : exits_) exit->drop_previews();
}

}  // namespace rh
