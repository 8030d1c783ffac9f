#pragma once

#include <memory>
#include <vector>

#include "daemon/supervisor.hpp"
#include "daemon/worker.hpp"

namespace rh::daemon {

using Workers = std::vector<std::shared_ptr<Worker>>;

/// A configuration that has been read and loaded, with the worker that each subscription goes to.
struct ReloadPlan {
    struct Entry {
        std::shared_ptr<Worker> worker;
        bool is_new = false;
        bool is_unchanged = false;
        std::unique_ptr<LoadedSubscription> loaded;  ///< Null where the worker is to stay as it is.
    };

    std::vector<Entry> entries;
    /// With any error, the plan must not be used.
    Problems problems;
};

/// Reads the configuration and loads its libraries. It disturbs none of those that are `present`.
ReloadPlan plan_reload(const DaemonOptions& daemon_options, Drivers& drivers, Worker::Duties duties,
                       const Workers& present, std::uint64_t number);

/// Tries each loaded subscription against its source and targets, for a reload.
void check_plan(ReloadPlan& plan);

}  // namespace rh::daemon
