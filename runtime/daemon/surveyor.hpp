#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "daemon/vitals.hpp"

namespace rh::daemon {

/// Measures a subscription's backlog and held changes on a thread of its own. So they are known also while it is
/// stopped, and no scrape waits for a server.
class Surveyor {
public:
    explicit Surveyor(Vitals& vitals) : vitals_(vitals), thread_([this] { run(); }) {}
    ~Surveyor();

    /// `map` is part of `config`.
    void look_at(std::shared_ptr<const Config> config, const MapConfig& map);

private:
    void run();

    Vitals& vitals_;
    std::mutex mutex_;
    std::condition_variable news_;
    std::shared_ptr<const Config> config_;
    const MapConfig* map_ = nullptr;
    bool is_closing_ = false;
    std::thread thread_;
};

}  // namespace rh::daemon
