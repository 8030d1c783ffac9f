#include "cases/run.hpp"

#include "cases/changes.hpp"
#include "cases/judge.hpp"
#include "cases/notify.hpp"
#include "cases/output.hpp"

namespace rh::cases {
namespace {

/// A step stands or falls whole, as a refresh does.
std::optional<Failure> apply(Session& session, const Batch& batch) {
    Applier& applier = session.applier();
    try {
        for (const Change& change : batch.changes) {
            std::optional<Blame> blame = applier.attempt(change, applier.route_for(change), true);
            if (!blame) continue;
            if (&change == &batch.changes.front()) {
                session.commit(*session.deck().front());
            } else {
                session.roll_back();
            }
            return std::move(blame->failure);
        }
        session.commit(*session.deck().front());
        return std::nullopt;
    } catch (const Error& error) {
        if (error.failure().fault == Fault::Passing || error.failure().fault == Fault::Usage) throw;
        session.roll_back();
        return error.failure();
    }
}

class CaseRun {
public:
    CaseRun(const Case& test, const CaseOptions& options, Sandboxes& sandboxes, CaseResult& result)
        : test_(test), options_(options), sandboxes_(sandboxes), result_(result) {}

    void run() {
        if (test_.expect && !test_.expect->output.empty()) output_.emplace();
        if (!test_.map().notify) sandboxes_.own().do_without_bookkeeping();
        run_setup(test_, sandboxes_, options_.linked);
        // Only the witness outlives the exits, as what was seen points into it.
        Witness witness(options_.trace);
        Observed seen = test_.map().notify ? run_with_notify(witness) : run_steps(witness);
        if (output_) seen.output = output_->finish();
        if (test_.expect) judge(*test_.expect, seen, sandboxes_, result_);
    }

private:
    Observed run_with_notify(Witness& witness) {
        open_nested_maps();
        Rehearsal(*test_.config, sandboxes_, options_.linked).open(test_.map());
        fill_tables_unheard();
        return run_notify(test_, sandboxes_, witness, options_.linked, result_);
    }

    /// What exits print while rows are made for the case must not meet its `output`.
    void fill_tables_unheard() {
        if (output_) output_->pause();
        fill_tables(test_, sandboxes_, options_.linked);
        if (output_) output_->resume();
    }

    /// So that their tables can be filled and looked at, also where no exit runs them.
    void open_nested_maps() {
        for (const MapConfig& map : test_.config->maps) Rehearsal(*test_.config, sandboxes_, options_.linked).open(map);
    }

    Observed run_steps(Witness& witness) {
        open_nested_maps();
        Pipeline pipeline(*test_.config, sandboxes_, options_.linked, witness);
        pipeline.runtime.load_libraries(test_.map());
        std::unique_ptr<Session> session;
        try {
            session = pipeline.open(test_.map());
        } catch (const Error& error) {
            if (!test_.expect || test_.expect->result != code::config || error.failure().fault != Fault::Usage) throw;
            return {.result = code::config, .failure = error.failure()};
        }
        fill_tables_unheard();

        ChangeMaker maker(session->applier().catalog());
        Observed all;
        for (const Step& step : test_.steps) {
            Batch batch;
            maker.add(step, batch);
            std::optional<Failure> failure = apply(*session, batch);
            Observed seen = witness.take();
            if (failure) seen = {failure->code, failure, seen.final, seen.old_final, seen.calls};
            judge_step(step, seen);
            all.append(std::move(seen));
        }
        return all;
    }

    /// The result of the last change is also that of the case, and either may name the failure that is expected.
    void judge_step(const Step& step, Observed& seen) {
        const bool case_judges_result = &step == &test_.steps.back() && test_.expect;
        Expectation expect = step.expect.value_or(Expectation{step.place});
        const bool names_result = expect.result || expect.message;
        if (case_judges_result && !names_result) expect.result = seen.result;
        judge(expect, seen, sandboxes_, result_);
        if (case_judges_result && names_result && !test_.expect->message) seen.failure.reset();
    }

    const Case& test_;
    const CaseOptions& options_;
    Sandboxes& sandboxes_;
    CaseResult& result_;
    std::optional<OutputCopy> output_;
};

}  // namespace

CaseResult run_case(const Case& test, const CaseOptions& options) {
    const Clock::time_point began = Clock::now();
    CaseResult result{&test};
    try {
        Sandboxes sandboxes(*test.config, [&](const TargetConfig& target) {
            return options.target && &target == &test.map().targets.front() ? *options.target : in_memory();
        });
        sandboxes.with_restarts([&] {
            result = {&test};
            CaseRun(test, options, sandboxes, result).run();
        });
    } catch (const Error& error) {
        result.error = error.failure();
    }
    result.seconds = std::chrono::duration<double>(Clock::now() - began).count();
    return result;
}

}  // namespace rh::cases
