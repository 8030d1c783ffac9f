#include "apply/row/exit_chain.hpp"

#include "apply/report/exit_meter.hpp"
#include "config/policy.hpp"

namespace rh {
namespace {

std::string_view name_of(Verdict verdict) {
    if (verdict == Verdict::Ok) return "ok";
    return verdict == Verdict::Skip ? "skip" : "handled";
}

}  // namespace

ExitChain::ExitChain(const RunOptions& options, const PipelineConfig& pipeline, const SourceTable& source, Call& call,
                     CallServices& services)
    : rule_(pipeline.tables[source.rule]), tracer_(options.tracer), call_(call), services_(services) {
    for (const ExitConfig& exit : rule_.exits) {
        meters_.push_back(options.observer != nullptr ? options.observer->meter(pipeline, source.qualified_name(), exit)
                                                      : nullptr);
    }
}

void ExitChain::list_steps() {
    steps_ = {};
    for (std::size_t index = 0; index < exits_.size(); ++index) {
        works_ahead_ = works_ahead_ || exits_[index]->works_ahead();
        for (std::size_t code = 1; code <= point_count; ++code) {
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

void ExitChain::finish_services(Counts& counts) {
    is_in_exit_ = true;
    services_.write_emitted();
    services_.add_counters_to(counts);
}

std::optional<FailedExit> ExitChain::failed_exit() const {
    if (!is_in_exit_) return std::nullopt;
    return FailedExit{services_.caller(), call_.point};
}

void ExitChain::count_failure(std::size_t exit) const {
    if (meters_[exit] != nullptr) meters_[exit]->count_failure();
}

void ExitChain::tell_of_rollback() noexcept {
    for (const std::unique_ptr<Exit>& exit : exits_) exit->on_rollback();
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
