#include <functional>
#include <optional>

#include "history.hpp"
#include "servers/postgres.hpp"
#include "sources/postgres/bank.hpp"

namespace {

/// A subscription whose URL names a primary and a standby that keeps a copy of the slot.
struct Pair {
    Pair(const std::string& programs, const std::string& setup)
        : primary({"wal_level=logical"}, programs),
          link(setup, primary),
          standby({"wal_level=logical", "hot_standby_feedback=on", "sync_replication_slots=on"}, programs, &primary) {
        // The standby comes first, so it has to be passed over.
        link.url.insert(link.url.find('@') + 1, "127.0.0.1:" + std::to_string(standby.port()) + ",");
        link.configure("{source: '*'}");
    }

    /// The link outlives the standby.
    ~Pair() { link.source.server = &primary; }

    void make_stream_wait_for_standby() const {
        link.source.query("ALTER SYSTEM SET synchronized_standby_slots = 'standby'");
        link.source.query("SELECT pg_reload_conf()");
    }

    /// The standby keeps a slot only once the primary's has moved past a snapshot record that it has too.
    void await_synchronised_slot(const std::function<void()>& move_slot = [] {}) const {
        REQUIRE(harness::eventually([&] {
            link.source.query("SELECT pg_log_standby_snapshot()");
            move_slot();
            // It wakes the standby's worker, whose naps grow long while no slot changes.
            standby.query("postgres", "SELECT pg_reload_conf()");
            return standby.query("postgres", "SELECT synced AND NOT temporary FROM pg_replication_slots") == "1";
        }));
    }

    void promote() {
        REQUIRE(standby.query("postgres", "SELECT pg_promote()") == "1");
        link.source = standby.copy_of(link.source);
    }

    servers::Postgres primary;
    Link link;
    servers::Postgres standby;
};

void await_transfers(const Link& link) {
    REQUIRE(link.reaches("SELECT count(*) > 0 FROM pgbench_history", "1"));
    const std::string count = link.source.query("SELECT count(*) + 30 FROM pgbench_history");
    REQUIRE(link.reaches("SELECT count(*) > " + count + " FROM pgbench_history", "1"));
}

void switch_under_pgbench(bool crashes) {
    const std::optional<std::string> programs = servers::new_postgres_programs();
    if (!programs) return;
    Pair pair(*programs, std::string(bank) + "; INSERT INTO pgbench_accounts VALUES (0, 1, 0, 'never changed')");
    Link& link = pair.link;
    link.into(servers::shared_postgres());
    pair.make_stream_wait_for_standby();
    auto daemon = link.start({"daemon"});
    pair.await_synchronised_slot();
    auto pgbench = start_pgbench(link);
    await_transfers(link);
    // A reload would write this row again.
    const std::string version_of_row = "SELECT xmin FROM pgbench_accounts WHERE aid = 0";
    const std::string loaded = link.target(version_of_row);

    if (crashes) {
        // The primary takes with it commits that the standby lacks, and enough of them for a start to catch up on.
        pair.standby.stop();
        stop(*daemon);
        link.source.query("INSERT INTO pgbench_history (tid, filler) SELECT -1, '' FROM generate_series(1, 60000)");
        daemon = link.start({"daemon"});
        REQUIRE(harness::eventually([&] {
            return link.source.query(
                       "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'walsender' AND "
                       "wait_event = 'WaitForStandbyConfirmation'") == "1";
        }));
        CHECK(link.source.query("SELECT count(*) FROM pg_replication_slots WHERE temporary") == "0");
        pair.primary.kill();
        pair.standby.start();
    } else {
        pair.primary.stop();
    }
    REQUIRE(harness::eventually(
        [&] { return !daemon->is_running() || harness::contains(daemon->err_so_far(), "hot standby mode"); }));
    REQUIRE_MESSAGE(daemon->is_running(), daemon->err_so_far());

    pair.promote();
    pgbench = start_pgbench(link);
    await_transfers(link);
    end_pgbench(link, pgbench);
    stop(*daemon);
    link.expect(0);
    check_same_bank(link);
    CHECK(link.target(version_of_row) == loaded);
    CHECK(link.target("SELECT count(*) FROM pgbench_history WHERE tid = -1") == "0");
}

}  // namespace

TEST_CASE("under pgbench, a switchover to a standby loses and repeats nothing") {
    switch_under_pgbench(false);
}

TEST_CASE("under pgbench, a failover after a crash of the primary loses and repeats nothing") {
    switch_under_pgbench(true);
}

TEST_CASE("a slot without failover gets it, and a standby that is promoted from before the bookmark is a stop") {
    const std::optional<std::string> programs = servers::new_postgres_programs();
    if (!programs) return;
    Pair pair(*programs, two_tables);
    const Link& link = pair.link;
    link.expect(0);
    link.await_free_slot();
    CHECK(link.of_slot("failover") == "1");
    const harness::Finished altered =
        harness::run({*programs + "/psql", "--no-psqlrc", link.source.url + "?replication=database", "-c",
                      "ALTER_REPLICATION_SLOT " + link.slot + " (FAILOVER false)"});
    REQUIRE_MESSAGE(link.of_slot("failover") == "0", altered.err);
    pair.await_synchronised_slot([&] { link.expect(0); });

    pair.standby.stop();
    write_unpublished(link);
    insert_hundred(link, 100);
    link.expect(0);
    const std::string bookmark = end_of_log(link);
    pair.primary.kill();
    pair.standby.start();
    pair.promote();
    insert_hundred(link, 200);
    grow_log_past(link, bookmark);
    take_way_on(link, expect_refusal(link, other_log));
}
