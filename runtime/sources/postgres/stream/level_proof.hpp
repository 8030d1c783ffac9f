#pragma once

#include <cstdint>
#include <optional>

#include "model/types/time.hpp"
#include "sources/postgres/server/server.hpp"

namespace rh::postgres {

/// A stream is silent when the source is idle, when the server is busy decoding, and when the connection is dead. This
/// proves the first: it notes the end of the log, and waits for a keepalive that has got that far.
class LevelProof {
public:
    void hear(Lsn position) {
        if (!goal_ || position + unfinished_record < goal_->end) return;
        proved_at_ = goal_->noted_at;
        goal_.reset();
    }

    /// For a stream that has run dry. Returns the last moment that is proved, or 0.
    std::int64_t renew(Connection& connection) {
        if (!goal_ && Clock::now() >= next_goal_) {
            next_goal_ = Clock::now() + between_goals;
            goal_ = Goal{time::now_micros(), flushed_position(connection)};
        }
        return proved_at_;
    }

private:
    struct Goal {
        std::int64_t noted_at = 0;
        Lsn end = 0;
    };

    static constexpr Duration between_goals{1'000};
    /// The log is flushed by pages, so it can end inside a record, which the stream does not count.
    static constexpr Lsn unfinished_record = 16'384;

    std::optional<Goal> goal_;
    Clock::time_point next_goal_;
    std::int64_t proved_at_ = 0;
};

}  // namespace rh::postgres
