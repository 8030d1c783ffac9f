#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "apply/errors/replay.hpp"
#include "apply/load/refresh.hpp"
#include "apply/session.hpp"
#include "apply/status.hpp"

namespace rh {

struct Outcome {
    Status status = Status::Ok;
    std::optional<Failure> failure;
};

/// Carries out a command on one subscription: it waits out transient faults, keeps the notify exit informed, and says
/// how it ended. Only `load` throws `Error`.
class Subscription {
public:
    Subscription(const Config& config, const PipelineConfig& pipeline, Drivers& drivers, RunOptions options);
    ~Subscription();

    [[nodiscard]] const PipelineConfig& pipeline() const { return pipeline_; }
    [[nodiscard]] const Report& report() const { return report_; }

    Runtime& runtime() { return runtime_; }

    /// Loads the libraries, so that later changes to their files do not count. It throws where one does not load.
    void load();
    /// Goes on counting from one that has streamed the same source under another configuration.
    void succeed(const Subscription& former);
    /// Adds all that `rowhook check` would find. Where that is no error, the start need not look again.
    void check(Problems& problems);
    /// Gets ready to stream, and returns what is wrong with the configuration. Other failures wait for `stream`.
    std::optional<Failure> prepare();
    [[nodiscard]] const std::optional<Failure>& early_failure() const { return early_failure_; }

    /// It can be called again after a stop.
    Outcome stream();
    Outcome refresh(const RefreshRequest& request);
    Outcome edit_errors(const ErrorEdit& edit, EditedErrors& edited);

private:
    Outcome conduct(const std::function<void()>& work);
    Outcome outcome_of(const std::function<void()>& work);
    void announce_end(Outcome& outcome);
    void announce_statistics();
    void retry_transient(const std::function<void()>& work);

    void connect(bool streams);
    void lock_stream(Session& session);
    void disconnect();
    ApplyContext context();
    void stream_once();
    void edit_stops(const std::function<void(state::StopTable&)>& edit);
    void note_stop(Failure& failure);

    Runtime runtime_;
    const PipelineConfig& pipeline_;
    Report report_;
    FailureMemory memory_;
    std::optional<NotifyEvents> notify_events_;
    std::optional<Failure> early_failure_;
    std::unique_ptr<Session> session_;
    std::unique_ptr<Source> source_;
    bool is_checked_ = false;
    bool has_held_lock_ = false;
    bool can_read_again_ = true;
};

}  // namespace rh
