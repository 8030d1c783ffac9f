#include <fmt/core.h>

#include <mutex>
#include <thread>

#include "cli/commands.hpp"
#include "cli/results.hpp"
#include "cli/running.hpp"
#include "cli/selection.hpp"
#include "support/log.hpp"
#include "wiring/drivers.hpp"

namespace rh::cli {
namespace {

void require_commits(const MapConfig& map) {
    if (map.source->kind == SourceKind::Spool) return;
    for (const TargetConfig& target : map.targets) {
        if (target.scope != Scope::Map) continue;
        fail_usage(target.place,
                   "a target with `scope: map` commits when its input ends, and under `daemon` this input never does",
                   "use `scope: burst`, a spool, or `rowhook run`");
    }
}

Status follow(const Arguments& arguments) {
    const Config config = read_config(arguments.words[0]);
    BuiltInDrivers drivers;
    RunOptions options = run_options(arguments);
    options.follow = true;
    std::deque<Subscription> subscriptions;
    for (const MapConfig* map : chosen_maps(config, arguments)) {
        require_commits(*map);
        subscriptions.emplace_back(config, *map, drivers, options);
    }
    if (!prepare_all(subscriptions)) return Status::Usage;

    Results results(arguments);
    std::mutex reporting;
    std::vector<std::jthread> threads;
    for (Subscription& subscription : subscriptions) {
        log::info(fmt::format("subscription {}: following its source", subscription.map().name));
        threads.emplace_back([&] {
            Outcome outcome = subscription.stream();
            // A service manager takes any other status of a stop that it asked for as a failure.
            if (outcome.status == Status::Blemished) outcome.status = Status::Ok;
            const std::lock_guard lock(reporting);
            results.add(subscription, outcome);
        });
    }
    threads.clear();
    return results.finish();
}

}  // namespace

Command daemon_command() {
    return {"daemon", "CONFIG", "Follow the sources until SIGTERM",
            1,        1,        {trace_option, log_values_option, json_option},
            follow};
}

}  // namespace rh::cli
