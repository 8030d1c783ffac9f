#pragma once

#include <optional>
#include <string>

#include "sources/postgres/bookmarks.hpp"
#include "sources/postgres/server/server.hpp"
#include "sources/postgres/stream/pgoutput.hpp"

namespace rh::postgres {

struct Slot {
    Lsn confirmed = 0;
    std::string user;             ///< The ID of the process that has it; empty where it is free.
    bool lacks_failover = false;  ///< The server could keep it on its standbys, and has not been asked to.
    bool is_foreign = false;      ///< It is of another database or plugin.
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

/// True only where the server can prove that no transaction has ever been read from the slot, as with one that the user
/// has just made.
bool is_unread(Connection& connection, const SourceSettings& config);
/// Gives the slot's reader a transaction to read, so that it `is_unread` no longer. It changes no table.
void mark_as_read(Connection& connection, const SourceSettings& config);

/// Whether the slot is free. Throws RHLOCK where it is not and `deadline` has passed.
bool is_free_in_time(const Slot& slot, const SourceSettings& config, Clock::time_point deadline);

/// The failure of a subscription that has bookmarks and no slot.
Failure dropped_slot(const SourceSettings& config);

/// Throws where the server has been allowed to forget the log at `position`.
void require_in_reach(const SourceSettings& config, const Slot& slot, Lsn position);

/// Why the server is not the one that the bookmarks come from, as far as can be told without waiting for the slot.
std::optional<Failure> break_in_history(Connection& connection, const SourceSettings& config,
                                        const Bookmarks& bookmarks);
/// Throws where the server's log up to the bookmarks is not the one that the targets have applied. The slot must be
/// free.
void require_same_history(Connection& connection, const SourceSettings& config, const Slot& slot,
                          const Bookmarks& bookmarks);
/// What tells a transaction from those of another history.
std::uint64_t digest_of(const pgoutput::Begin& transaction);

/// Where the stream goes on, after `require_same_history`. Throws where the server cannot send all that the bookmarks
/// lack.
StreamPosition place_to_resume(Connection& connection, const SourceSettings& config, const Slot& slot,
                               const Bookmarks& bookmarks);

}  // namespace rh::postgres
