#include "apply/row/exit_chain.hpp"

#include <fmt/core.h>

#include "apply/report/exit_meter.hpp"
#include "config/policy.hpp"
#include "support/log.hpp"

namespace rh {

ExitChain::ExitChain(const RunOptions& options, const PipelineConfig& pipeline, const SourceTable& source, Exits& exits,
                     Call& call, CallServices& services)
    : rule_(pipeline.tables[source.rule]), tracer_(options.tracer), call_(call), services_(services), exits_(exits) {
    for (const ExitConfig& exit : rule_.exits) {
        meters_.push_back(options.observer != nullptr ? options.observer->meter(pipeline, source.qualified_name(), exit)
                                                      : nullptr);
    }
}

void ExitChain::list_steps() {
    steps_ = {};
    for (std::size_t index = 0; index < exits_.size(); ++index) {
        works_ahead_ = works_ahead_ || exits_[index]->works_ahead();
        sees_upcoming_ = sees_upcoming_ || exits_[index]->traits().sees_upcoming;
        for (std::size_t code = 1; code <= native_point_count; ++code) {
            const auto point = static_cast<Point>(code);
            if ((exits_[index]->points() & bit_of(point)) == 0) continue;
            steps_[0][code].push_back(index);
            if (!rule_.exits[index].bypass_refresh || point >= Point::BeforeRefresh) steps_[1][code].push_back(index);
        }
    }
}

void ExitChain::begin_change(TargetTransaction& target) {
    if (enlisted_in_ != target.number()) {
        enlisted_in_ = target.number();
        for (const std::unique_ptr<Exit>& exit : exits_) target.effects().enlist(*exit);
    }
    is_in_exit_ = false;
    services_.begin_change();
}

template <class Invoke>
Verdict ExitChain::call_exit(std::size_t index, Invoke invoke) {
    is_in_exit_ = true;
    services_.set_caller(index);
    if (tracer_ != nullptr) tracer_->exit_called(rule_.exits[index], call_);
    ExitMeter* const timer = meters_[index] != nullptr && meters_[index]->begin_call() ? meters_[index] : nullptr;
    const auto returned = [&](std::string_view result) {
        if (timer != nullptr) timer->end_timed_call();
        if (tracer_ != nullptr) tracer_->exit_returned(rule_.exits[index], call_, result);
    };
    Verdict verdict = Verdict::Ok;
    try {
        verdict = invoke(*exits_[index]);
        services_.rethrow();
    } catch (const Error& error) {
        returned(error.failure().code);
        services_.rethrow();
        throw;
    }
    is_in_exit_ = false;
    returned(name_of(verdict));
    return verdict;
}

Verdict ExitChain::call(Point point, MutableRow as_written) {
    const MutableRow mapped = call_.final;
    call_.point = point;
    Verdict outcome = Verdict::Ok;
    for (const std::size_t index : steps_at(point)) {
        // The after exits still get a change that has been handled, and can store it.
        if (outcome == Verdict::Handled && !is_mask(rule_.exits[index])) continue;
        if (!as_written.empty() && rule_.exits[index].kind == ExitKind::Classic) call_.final = as_written;
        const Verdict verdict = call_exit(index, [&](Exit& exit) { return exit.call(call_); });
        call_.final = mapped;
        if (verdict != Verdict::Ok && (bit_of(point) & before_points) != 0) outcome = verdict;
        if (outcome == Verdict::Skip) break;
    }
    return outcome;
}

bool ExitChain::lets_source_win(ConflictKind kind, Row current) {
    const auto ask = [&](Exit& exit) { return exit.on_conflict(call_, kind, current); };
    for (std::size_t index = 0; index < exits_.size(); ++index) {
        if (exits_[index]->traits().settles_conflicts && call_exit(index, ask) != Verdict::Ok) return false;
    }
    return true;
}

std::optional<Row> ExitChain::look_up_for(std::size_t exit, const Call& repeated, std::size_t lookup, Row key) {
    call_.change = repeated.change;
    call_.arena = repeated.arena;
    services_.begin_change();
    services_.set_caller(exit);
    return services_.look_up(lookup, key);
}

void ExitChain::finish_services(Counts& counts) {
    is_in_exit_ = true;
    services_.write_emitted();
    services_.add_counters_to(counts);
    is_in_exit_ = false;
}

std::optional<FailedExit> ExitChain::failed_exit() const {
    if (!is_in_exit_) return std::nullopt;
    return FailedExit{services_.caller(), services_.point()};
}

void ExitChain::count_failure(std::size_t exit) const {
    if (meters_[exit] != nullptr) meters_[exit]->count_failure();
}

void ExitChain::tell_of_rollback() noexcept {
    for (const std::unique_ptr<Exit>& exit : exits_) exit->on_rollback();
}

void ExitChain::show_upcoming(std::span<Call> calls, bool masks_all) {
    std::vector<std::size_t> order;
    for (const bool is_before : {true, false}) {
        for (std::size_t index = 0; index < exits_.size(); ++index) {
            const Exit& exit = *exits_[index];
            const bool masks = is_mask(rule_.exits[index]) && !exit.works_ahead();
            if ((masks || exit.traits().sees_upcoming) && ((exit.points() & before_row_points) != 0) == is_before)
                order.push_back(index);
        }
    }
    while (!masks_all && !order.empty() && !exits_[order.back()]->traits().sees_upcoming) order.pop_back();
    for (const std::size_t index : order) look_ahead(index, calls);
}

/// The calls at the points decide, so a failure here only costs time.
void ExitChain::look_ahead(std::size_t index, std::span<Call> calls) {
    Exit& exit = *exits_[index];
    if (rule_.exits[index].bypass_refresh && calls.front().change->delivery != Delivery::Streamed) return;
    services_.begin_looking_ahead(index);
    std::optional<Failure> failure;
    try {
        if (exit.traits().sees_upcoming) {
            exit.on_upcoming(calls);
        } else {
            for (Call& call : calls) exit.call(call);
        }
        services_.rethrow();
    } catch (const Error& error) {
        failure = error.failure();
    }
    services_.end_looking_ahead();
    if (failure && failure->fault != Fault::Row) throw Error(std::move(*failure));
    if (!exit.traits().sees_upcoming) return;
    if (tracer_ != nullptr) tracer_->upcoming_returned(rule_.exits[index], calls, failure ? failure->code : "ok");
    if (failure) log::warning(fmt::format("exit {}, in on_upcoming: {}", rule_.exits[index].name, describe(*failure)));
}

Exit* ExitChain::previewer(Point point, const Change& change) const {
    const Steps& steps = steps_at(point, change);
    return !steps.empty() && exits_[steps.front()]->works_ahead() ? exits_[steps.front()].get() : nullptr;
}

void ExitChain::drop_previews() noexcept {
    if (!works_ahead_) return;
    for (const std::unique_ptr<Exit>& exit : exits_) exit->drop_previews();
}

}  // namespace rh
