#include "daemon/lineup.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/load.hpp"
#include "support/log_setup.hpp"

namespace rh::daemon {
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

template <class Step>
void attempt(Problems& problems, Step step) {
    try {
        step();
    } catch (const Error& error) {
        problems.errors.push_back(error.failure());
    } catch (const std::exception& error) {
        problems.errors.push_back({Fault::Fatal, code::limit, error.what(), "check this machine's limits"});
    }
}

void leave_as_it_is(Lineup::Entry& entry, const std::string& why) {
    log::milestone(fmt::format("subscription {}: it is not reloaded: {}", entry.worker->name(), why),
                   log::Level::Warning);
    entry.edition.reset();
}

/// What is wrong with a subscription that is out of action anyway must not keep the others from a reload.
void weigh(Lineup::Entry& entry, const std::vector<Failure>& errors, Problems& problems) {
    const State state = entry.worker->vitals().state();
    const bool is_out_of_action = state == State::Stopped || state == State::Waiting;
    for (const Failure& error : errors) {
        if (error.fault == Fault::Passing && (entry.is_new || is_out_of_action)) continue;
        if (is_out_of_action) {
            entry.worker->vitals().refused(error);
            leave_as_it_is(entry, describe(error));
        } else {
            problems.errors.push_back(error);
        }
    }
}

}  // namespace

Lineup read_lineup(const Charter& charter, Drivers& drivers, Worker::Duties duties, const Workers& present,
                   std::uint64_t number) {
    Lineup lineup;
    std::shared_ptr<const Config> config;
    std::vector<const MapConfig*> maps;
    attempt(lineup.problems, [&] {
        config = std::make_shared<const Config>(load_config(charter.config_path, lineup.problems));
        if (lineup.problems.errors.empty()) maps = charter.choose(*config);
    });
    for (const MapConfig* map : maps) {
        attempt(lineup.problems, [&] {
            require_commits(*map);
            const auto known = std::find_if(present.begin(), present.end(),
                                            [&](const auto& worker) { return worker->name() == map->name; });
            Lineup::Entry entry{.is_new = known == present.end()};
            entry.worker = entry.is_new ? std::make_shared<Worker>(map->name, charter.options, duties) : *known;
            if (entry.worker->reads_pipe()) {
                leave_as_it_is(entry, "it reads a pipe, and what it has read ahead would be lost");
            } else {
                entry.edition = std::make_unique<Edition>(config, *map, number, drivers, entry.worker->options());
                entry.edition->subscription.load();
            }
            lineup.entries.push_back(std::move(entry));
        });
    }
    return lineup;
}

void check_lineup(const Charter& charter, Lineup& lineup) {
    for (Lineup::Entry& entry : lineup.entries) {
        if (!entry.edition) continue;
        Subscription& subscription = entry.edition->subscription;
        Problems found;
        attempt(found, [&] {
            charter.check(subscription.runtime(), subscription.map(), found);
            for (const MapConfig& nested : entry.edition->config->maps)
                charter.check(subscription.runtime(), nested, found);
        });
        weigh(entry, found.errors, lineup.problems);
    }
}

}  // namespace rh::daemon
