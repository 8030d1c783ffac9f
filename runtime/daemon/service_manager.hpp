#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "apply/runtime.hpp"

namespace rh::daemon {

/// Keeps systemd informed. Without NOTIFY_SOCKET in the environment it does nothing.
class ServiceManager {
public:
    ServiceManager();

    void ready() const;
    void reloading() const;
    void stopping() const;
    /// The line that `systemctl status` shows.
    void set_status(const std::string& line);

    /// How long the manager waits for a sign of life; nothing where it wants none.
    [[nodiscard]] std::optional<Duration> watchdog() const { return watchdog_; }
    /// Gives that sign, unless some work has not moved since `last_pulse` for as long as the manager waits.
    void feed_watchdog(Clock::time_point last_pulse) const;

private:
    std::optional<Duration> watchdog_;
    std::string status_;
};

}  // namespace rh::daemon
