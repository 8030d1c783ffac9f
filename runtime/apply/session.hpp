#pragma once

#include "apply/nested/nested_map_runner.hpp"

namespace rh {

/// A pipeline with its targets connected and its exits set up. After a fault it is thrown away whole, and a new one
/// starts from what the targets hold: that is also how a commit whose reply was lost is settled.
class Session {
public:
    Session(Runtime& runtime, const PipelineConfig& pipeline, Report& report);
    ~Session();

    void lock_stream();
    /// Creates the runtime's own tables and those that have a definition, and commits that.
    void set_up();
    void set_up_own_tables();

    ChangeApplier& applier() { return applier_; }
    Targets& targets() { return targets_; }
    NestedMapRunner& nested_maps() { return nested_; }
    CommitHooks& commit_hooks() { return nested_; }

    /// Commits one target outside any burst, with the nested maps that wait for it.
    void commit(TargetTransaction& target);
    void roll_back() noexcept;
    /// If a column has stopped the work, rolls that back and stores what the next start must know of the column.
    void note_privacy_stop();

private:
    Runtime& runtime_;
    const PipelineConfig& pipeline_;
    SavepointStack savepoints_;
    Targets targets_;
    NestedMapRunner nested_;
    ChangeApplier applier_;
};

}  // namespace rh
