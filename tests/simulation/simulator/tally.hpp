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
        command,
        change,
        resent_change,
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
                                                                   "commands",
                                                                   "changes",
                                                                   "changes sent again",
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
