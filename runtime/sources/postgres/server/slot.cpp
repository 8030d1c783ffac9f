#include "sources/postgres/server/slot.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <thread>

#include "sources/postgres/driver.hpp"
#include "sources/postgres/server/canceller.hpp"
#include "support/codec.hpp"
#include "support/log.hpp"

namespace rh::postgres {
namespace {

constexpr Duration between_tries(50);

[[noreturn]] void fail_ahead(const SourceSettings& config, const Slot& slot, Lsn bookmark) {
    throw Error(broken_stream(fmt::format(
        "the slot {} is at {}, ahead of the bookmark at {}, so the changes between are gone: another reader has used "
        "it, it was made again, or the target was restored from a backup",
        config.slot, format_lsn(slot.confirmed), format_lsn(bookmark))));
}

/// With no place in the stream, only `rowhook refresh` can have left bookmarks.
void require_snapshots_in_reach(const SourceSettings& config, const Slot& slot, const Bookmarks& bookmarks) {
    for (const std::vector<Bookmark>& of_target : bookmarks) {
        for (const Bookmark& table : of_target) {
            if (position_of(table) < slot.confirmed) fail_ahead(config, slot, position_of(table));
        }
    }
}

std::uint64_t system_identifier(Connection& connection) {
    return static_cast<std::uint64_t>(
        to_number<std::int64_t>(connection.run("SELECT system_identifier FROM pg_control_system()").text(0, 0)));
}

/// Commits that land below a bookmark would be passed over, and a table's own bookmark can be ahead of the stream's.
void require_in_log(Connection& connection, const Bookmarks& bookmarks) {
    const std::optional<StreamPosition> place = fastest_place(bookmarks);
    if (place && place->system != system_identifier(connection))
        throw Error(broken_stream("the bookmark comes from another PostgreSQL cluster"));
    const Lsn end = flushed_position(connection);
    for (const std::vector<Bookmark>& of_target : bookmarks) {
        for (const Bookmark& bookmark : of_target) {
            if (position_of(bookmark) <= end) continue;
            throw Error(broken_stream(fmt::format(
                "the bookmark at {} is past the end of the source's log at {}, as after a restore from a backup",
                format_lsn(position_of(bookmark)), format_lsn(end))));
        }
    }
}

}  // namespace

std::optional<Slot> find_slot(Connection& connection, const SourceSettings& config) {
    const Result found = connection.run(
        "SELECT confirmed_flush_lsn, active_pid, wal_status = 'lost', plugin = 'pgoutput' AND database = "
        "current_database(), to_jsonb(s) ->> 'failover', to_jsonb(s) ->> 'two_phase' "
        "FROM pg_replication_slots s WHERE slot_name = $1",
        {config.slot});
    if (found.rows() == 0) return std::nullopt;
    Slot slot{parse_lsn(found.text(0, 0)), std::string(found.text(0, 1)), found.text(0, 4) == "false"};
    slot.is_foreign = found.text(0, 3) != "t";
    if (slot.is_foreign) {
        slot.defect = {Fault::Usage, code::config,
                       fmt::format("the slot {} belongs to another database, or does not use pgoutput", config.slot),
                       "give the source a `slot` of its own", config.place};
    } else if (found.text(0, 2) == "t") {
        slot.defect = broken_stream(
            fmt::format("the slot {} is lost: the server has removed log that it needs, as max_slot_wal_keep_size or "
                        "idle_replication_slot_timeout allows",
                        config.slot));
    } else if (found.text(0, 5) == "true") {
        slot.defect = {
            Fault::Usage, code::config,
            fmt::format("the slot {} was made with two_phase, so it sends transactions that can still be "
                        "rolled back",
                        config.slot),
            fmt::format("copy it with `SELECT pg_copy_logical_replication_slot('{}', 'NEW')`, which keeps "
                        "its changes and leaves two_phase off; then set `slot` to the copy, and drop this one",
                        config.slot),
            config.place};
    }
    return slot;
}

SlotCreation::SlotCreation(Connection& replication, const SourceSettings& config)
    : connection_(replication), config_(config), tell_at_(Clock::now() + std::chrono::seconds(2)) {
    const bool has_failover = replication.version() >= 17;
    const std::string command = fmt::format("CREATE_REPLICATION_SLOT {} LOGICAL pgoutput {}", quote_name(config.slot),
                                            has_failover ? "(SNAPSHOT 'export', FAILOVER true)" : "EXPORT_SNAPSHOT");
    if (PQsendQuery(connection_.handle(), command.c_str()) != 1) connection_.raise();
}

SlotCreation::~SlotCreation() {
    if (is_done_) return;
    // The server would go on waiting, and then leave a slot that nobody reads.
    Canceller(connection_).cancel();
}

std::optional<SlotCreation::Created> SlotCreation::await(Duration wait) {
    PGconn* const handle = connection_.handle();
    await_input(PQsocket(handle), wait);
    if (PQconsumeInput(handle) == 0) connection_.raise();
    const bool is_busy = PQisBusy(handle) != 0;
    connection_.set_polling(is_busy);
    if (is_busy) {
        if (tell_at_ && Clock::now() >= *tell_at_) {
            log::info(fmt::format("creating the slot {}: waiting for the server's open transactions", config_.slot));
            tell_at_.reset();
        }
        return std::nullopt;
    }
    is_done_ = true;
    const auto call = connection_.waiting();
    const Result created = connection_.checked(Result(PQgetResult(handle)));
    while (Result(PQgetResult(handle))) continue;
    return Created{parse_lsn(created.text(0, 1)), std::string(created.text(0, 2))};
}

/// A crash resets the statistics, so they count only while they date from `initdb`, whose time is in the identifier.
bool is_unread(Connection& connection, const SourceSettings& config) {
    if (connection.version() < 15) return false;
    return connection
               .run(
                   "SELECT FROM pg_stat_replication_slots s, pg_stat_archiver a, pg_control_system() WHERE slot_name = "
                   "$1"
                   " AND total_txns = 0 AND s.stats_reset IS NULL AND a.stats_reset < to_timestamp((system_identifier "
                   ">> 32) + 10)"
                   " AND (SELECT bool_and(has_function_privilege(oid, 'EXECUTE')) FROM pg_proc WHERE proname = "
                   "'pg_logical_emit_message')",
                   {config.slot})
               .rows() > 0;
}

void mark_as_read(Connection& connection, const SourceSettings& config) {
    if (is_unread(connection, config)) connection.run("SELECT pg_logical_emit_message(true, 'rowhook', ''::text)");
}

bool is_free_in_time(const Slot& slot, const SourceSettings& config, Clock::time_point deadline) {
    if (slot.user.empty()) return true;
    if (Clock::now() < deadline) {
        std::this_thread::sleep_for(between_tries);
        return false;
    }
    fail(Fault::Fatal, code::locked,
         fmt::format("the slot {} is in use by the server's process {}", config.slot, slot.user),
         "stop its other reader, give this source a `slot` of its own, or raise the subscription's `lock_timeout`");
}

Failure dropped_slot(const SourceSettings& config) {
    return broken_stream(
        fmt::format("the slot {} has been dropped, or is on another server, so the changes since the bookmark are gone",
                    config.slot));
}

void require_in_reach(const SourceSettings& config, const Slot& slot, Lsn position) {
    if (position < slot.confirmed) fail_ahead(config, slot, position);
}

std::optional<Failure> break_in_history(Connection& connection, const SourceSettings& config,
                                        const Bookmarks& bookmarks) {
    if (std::ranges::all_of(bookmarks, &std::vector<Bookmark>::empty)) return std::nullopt;
    const std::optional<Slot> slot = find_slot(connection, config);
    if (!slot) return dropped_slot(config);
    if (slot->defect) return slot->defect;
    try {
        if (slot->user.empty()) {
            require_same_history(connection, config, *slot, bookmarks);
        } else {
            require_in_log(connection, bookmarks);
        }
    } catch (const Error& error) {
        if (error.failure().fault != Fault::Fatal || may_pass(error.failure())) throw;
        return error.failure();
    }
    return std::nullopt;
}

std::uint64_t digest_of(const pgoutput::Begin& transaction) {
    const std::array<std::uint64_t, 3> facts{transaction.commit, static_cast<std::uint64_t>(transaction.time),
                                             transaction.xid};
    return XXH3_64bits(facts.data(), sizeof facts) | 1;
}

/// A copy of the server has the slot as it was at that time, so the slot is behind the bookmark if the copy lacks
/// anything. It is also behind after a crash. What tells the two apart is the log in between: its last transaction
/// must be the last one that the targets took. Timelines would not do, since a disk's snapshot keeps its own.
void require_same_history(Connection& connection, const SourceSettings& config, const Slot& slot,
                          const Bookmarks& bookmarks) {
    require_in_log(connection, bookmarks);
    const std::optional<StreamPosition> place = fastest_place(bookmarks);
    if (!place || place->server_start == 0 || slot.confirmed >= place->position) return;
    // Behind a load that is a long way to read.
    if (place->holds_slot_back && place->server_start == server_start(connection)) return;
    const Result found = connection.run(
        "SELECT encode(data, 'hex') FROM pg_logical_slot_peek_binary_changes($1, $2, NULL, 'proto_version', '1',"
        " 'publication_names', $3) WHERE data > 'B' AND data < 'B' || int8send($4) ORDER BY data DESC LIMIT 1",
        {config.slot, format_lsn(place->position), quote_name(config.publication), std::to_string(place->position)});
    const std::optional<pgoutput::Begin> last =
        found.rows() > 0 ? pgoutput::as_begin(from_hex(found.text(0, 0)).value_or("")) : std::nullopt;
    const bool is_same = place->last_digest == 0 ? !last || last->commit <= place->last_commit
                         : last                  ? digest_of(*last) == place->last_digest
                                                 : place->last_commit < slot.confirmed;
    if (is_same) return;
    throw Error(broken_stream(fmt::format(
        "the source's log from {} to the bookmark at {} is not the one that was applied: the server was restored, or a "
        "standby that lacked changes was promoted",
        format_lsn(slot.confirmed), format_lsn(place->position))));
}

StreamPosition place_to_resume(Connection& connection, const SourceSettings& config, const Slot& slot,
                               const Bookmarks& bookmarks) {
    const std::uint64_t system = system_identifier(connection);
    std::optional<StreamPosition> place = slowest_place(bookmarks);
    if (!place) {
        require_snapshots_in_reach(config, slot, bookmarks);
        return {0, slot.confirmed, slot.confirmed, system};
    }
    StreamPosition fastest = *fastest_place(bookmarks);
    // Nothing has ever been confirmed, so that target is not a new one: it has missed the first commit.
    if (has_target_without_place(bookmarks) && slot.confirmed <= place->origin) {
        return {0, place->origin, place->origin, system};
    }
    if (slot.confirmed <= place->position) return *place;
    if (!config.acknowledges_early) fail_ahead(config, slot, place->position);
    log::warning(
        fmt::format("the slot {} is ahead of the bookmark, as `scope: card` allows: changes from {} to {} are lost",
                    config.slot, format_lsn(place->position), format_lsn(slot.confirmed)));
    fastest.position = std::max(fastest.position, slot.confirmed);
    return fastest;
}

std::string Driver::drop(const PipelineConfig& pipeline) const {
    const SourceSettings& config = settings_of(pipeline);
    Connection connection = connect(config);
    const Clock::time_point deadline = Clock::now() + pipeline.stream_lock_timeout;
    while (const std::optional<Slot> slot = find_slot(connection, config)) {
        if (slot->is_foreign) throw Error(*slot->defect);
        if (!is_free_in_time(*slot, config, deadline)) continue;
        connection.run("SELECT pg_drop_replication_slot($1)", {config.slot});
        return "dropped the slot " + config.slot;
    }
    return "there is no slot " + config.slot;
}

}  // namespace rh::postgres
