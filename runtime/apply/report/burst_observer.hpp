#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "config/pipeline_config.hpp"
#include "model/batch.hpp"

namespace rh {

class ExitMeter;

/// Follows a subscription burst by burst, for the daemon. Every call comes on the applying thread.
class BurstObserver {
public:
    virtual ~BurstObserver() = default;

    /// The source has answered, and this is applied next. It can be empty.
    virtual void taking(const Batch& batch) = 0;
    /// `source_time` is the timestamp of the burst's last change, or 0.
    virtual void committed(std::chrono::nanoseconds took, std::int64_t source_time) = 0;
    /// The source has run dry after `batch`. `is_committed` tells that all that it gave is committed.
    virtual void ran_dry(const Batch& batch, bool is_committed) = 0;
    /// It is waiting: for the source, a lock or another try. A stop now throws little work away.
    virtual void pausing() = 0;
    /// What it does next it has done before, so that is no progress: one change, or all since the bookmark.
    virtual void repeating(bool from_bookmark) = 0;
    /// A transient fault has ended the session.
    virtual void interrupted(const Failure& failure) = 0;
    virtual void set_aside(const Failure& failure, bool is_held) = 0;

    /// Null where exits are not measured. The meter outlives the subscription.
    virtual ExitMeter* meter(const PipelineConfig& pipeline, const std::string& table, const ExitConfig& exit) = 0;
};

}  // namespace rh
