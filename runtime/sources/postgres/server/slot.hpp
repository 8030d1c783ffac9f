#pragma once

#include <optional>
#include <string>

#include "sources/postgres/bookmarks.hpp"
#include "sources/postgres/server/server.hpp"

namespace rh::postgres {

struct Slot {
    Lsn confirmed = 0;
    std::string user;  ///< The ID of the process that has it; empty where it is free.
    /// Why this subscription can never stream from it.
    std::optional<Failure> defect;
};

std::optional<Slot> find_slot(Connection& connection, const SourceSettings& config);

/// Creating a slot waits for every transaction that is writing on the server, so it is done in steps.
class SlotCreation {
public:
    struct Created {
        Lsn position = 0;
        std::string snapshot;  ///< Its name, which holds until the connection's next command.
    };

    SlotCreation(Connection& replication, const SourceSettings& config);
    ~SlotCreation();
    SlotCreation(const SlotCreation&) = delete;
    SlotCreation& operator=(const SlotCreation&) = delete;

    std::optional<Created> await(Duration wait);

private:
    Connection& connection_;
    const SourceSettings& config_;
    std::optional<Clock::time_point> tell_at_;
    bool is_done_ = false;
};

/// Whether the slot is free. Throws RHLOCK where it is not and `deadline` has passed.
bool is_free_in_time(const Slot& slot, const SourceSettings& config, Clock::time_point deadline);

/// The failure of a subscription that has bookmarks and no slot.
Failure dropped_slot(const SourceSettings& config);

/// Throws where the server has been allowed to forget the log at `position`.
void require_in_reach(const SourceSettings& config, const Slot& slot, Lsn position);

/// Where the stream goes on. Throws where the server cannot send all that the bookmarks lack.
StreamPosition place_to_resume(Connection& connection, const SourceSettings& config, const Slot& slot,
                               const Bookmarks& bookmarks);

}  // namespace rh::postgres
