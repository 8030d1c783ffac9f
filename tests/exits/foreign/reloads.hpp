#pragma once

#include <csignal>
#include <functional>
#include <string>

#include "harness/check.hpp"
#include "harness/project.hpp"
#include "harness/sanitizers.hpp"
#include "harness/touch.hpp"

/// Reloads a daemon while `feed` keeps adding changes, and stops it once `is_applied` holds.
inline void reload_often(const harness::Project& project, std::size_t subscriptions, const std::function<void()>& feed,
                         const std::function<bool()>& is_applied) {
    const auto daemon = project.start("daemon CONFIG");
    const auto has_logged = [&](const std::string& text, std::size_t times) {
        harness::eventually([&] {
            feed();
            const std::string log = daemon->err_so_far();
            std::size_t found = 0;
            for (std::size_t at = log.find(text); at != std::string::npos; at = log.find(text, at + 1)) ++found;
            return found >= times || !daemon->is_running();
        });
        return daemon->is_running();
    };
    REQUIRE_MESSAGE(has_logged("following its source", subscriptions), daemon->err_so_far());
    for (int round = 1; round <= harness::rounds(50); ++round) {
        harness::touch_configuration(project);
        daemon->signal(SIGHUP);
        REQUIRE_MESSAGE(has_logged("has taken over", round * subscriptions), daemon->err_so_far());
    }
    CHECK(is_applied());
    daemon->signal(SIGTERM);
    const harness::Finished finished = daemon->wait();
    CHECK_STATUS(finished, 0);
    CHECK_LACKS(finished.err, "warning");
}
