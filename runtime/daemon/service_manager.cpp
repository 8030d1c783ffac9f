#include "daemon/service_manager.hpp"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include <utility>

#include "support/text.hpp"

namespace rh::daemon {

ServiceManager::ServiceManager() {
    std::uint64_t micros = 0;
    if (sd_watchdog_enabled(0, &micros) > 0) watchdog_ = std::chrono::ceil<Duration>(std::chrono::microseconds(micros));
}

void ServiceManager::ready() const {
    sd_notify(0, "READY=1");
}

void ServiceManager::reloading() const {
    const auto now = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now().time_since_epoch());
    sd_notify(0, fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.count()).c_str());
}

void ServiceManager::stopping() const {
    sd_notify(0, "STOPPING=1");
}

void ServiceManager::set_status(const std::string& line) {
    if (std::exchange(status_, line) != line) sd_notify(0, ("STATUS=" + printable(line)).c_str());
}

void ServiceManager::feed_watchdog(Clock::time_point last_pulse) const {
    if (watchdog_ && Clock::now() - last_pulse < *watchdog_) sd_notify(0, "WATCHDOG=1");
}

}  // namespace rh::daemon
