#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace sim {

/// What a run of many seeds has covered. Workers share it.
struct Tally {
    enum Event {
        seed,
        seed_on_sqlite,
        seed_isolated,
        seed_classic,
        seed_looking_ahead,
        command,
        change,
        resent_change,
        snapshot,
        load,
        broken_load,
        refused_load,
        pause,
        crash,
        crash_in_commit,
        lost_reply,
        lost_connection,
        lock,
        full_disk,
        stop_request,
        cut_input,
        failed_read,
        failing_order,
        stopped_run,
        replay,
        discard,
        edit_beside_run,
        published,
        published_past_lost_reply,
        event_count
    };
    static constexpr std::array<const char*, event_count> names = {"seeds",
                                                                   "seeds on SQLite",
                                                                   "seeds with an isolated exit",
                                                                   "seeds with a classic exit",
                                                                   "seeds with an exit that looks ahead",
                                                                   "commands",
                                                                   "changes",
                                                                   "changes sent again",
                                                                   "snapshots",
                                                                   "loads that committed",
                                                                   "loads that a fault or a row broke off",
                                                                   "loads refused for held changes",
                                                                   "pauses of a source between transactions",
                                                                   "crashes between commits",
                                                                   "crashes at a step of a commit",
                                                                   "commits whose reply was lost",
                                                                   "lost connections",
                                                                   "locks",
                                                                   "full disks",
                                                                   "requests to stop",
                                                                   "inputs cut inside a record",
                                                                   "failed reads",
                                                                   "changes that tell an exit to fail",
                                                                   "runs stopped by a change",
                                                                   "replays",
                                                                   "discards",
                                                                   "replays and discards beside a run",
                                                                   "changes published",
                                                                   "commands that published all despite a lost reply"};

    void add(Event event) { ++counts[event]; }

    std::array<std::atomic<std::uint64_t>, event_count> counts{};
};

}  // namespace sim
