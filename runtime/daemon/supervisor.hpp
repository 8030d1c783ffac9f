#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apply/subscription.hpp"

namespace rh::daemon {

/// What the command gives the daemon.
struct DaemonOptions {
    std::string config_path;
    std::optional<std::string> listen;  ///< `HOST:PORT`.
    RunOptions options;
    /// The subscriptions of a configuration that are to be followed.
    std::function<std::vector<const PipelineConfig*>(const Config&)> choose;
    /// Told of each subscription when the daemon is done with it. Its failure has been logged.
    std::function<void(const Subscription&, const Outcome&)> report;
};

/// Follows the subscriptions and reloads them on SIGHUP, until SIGTERM or until nothing is left to wait for.
Status supervise(const DaemonOptions& daemon_options);

}  // namespace rh::daemon
