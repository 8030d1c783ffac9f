#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include "harness/sanitizers.hpp"
#include "link.hpp"

namespace {

/// pgbench's own tables, with few enough accounts to be loaded in a moment.
constexpr const char* bank =
    "CREATE TABLE pgbench_branches(bid int PRIMARY KEY, bbalance int, filler char(88));"
    "CREATE TABLE pgbench_tellers(tid int PRIMARY KEY, bid int, tbalance int, filler char(84));"
    "CREATE TABLE pgbench_accounts(aid int PRIMARY KEY, bid int, abalance int, filler char(84));"
    "CREATE TABLE pgbench_history(tid int, bid int, aid int, delta int, mtime timestamp, filler char(22));"
    "INSERT INTO pgbench_branches VALUES (1, 0); INSERT INTO pgbench_tellers SELECT n, 1, 0 FROM generate_series(1, "
    "10) n;"
    "INSERT INTO pgbench_accounts SELECT n, 1, 0, '' FROM generate_series(1, 2000) n";

constexpr const char* transfer = R"(\set aid random(1, 2000)
\set tid random(1, 10)
\set delta random(-5000, 5000)
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + :delta WHERE aid = :aid;
UPDATE pgbench_tellers SET tbalance = tbalance + :delta WHERE tid = :tid;
UPDATE pgbench_branches SET bbalance = bbalance + :delta WHERE bid = 1;
INSERT INTO pgbench_history VALUES (:tid, 1, :aid, :delta, CURRENT_TIMESTAMP);
END;
)";

std::unique_ptr<harness::Process> start_pgbench(const Link& link) {
    const std::string folder = link.source.query("SELECT setting FROM pg_config WHERE name = 'BINDIR'");
    return std::make_unique<harness::Process>(
        std::vector<std::string>{folder + "/pgbench", "--no-vacuum", "--client=2", "--rate=300", "--time=600",
                                 "--file=" + link.folder.write("transfer.sql", transfer), link.source.url});
}

void disturb(servers::Server& server, bool crashes) {
    if (!crashes) return server.restart();
    server.kill();
    server.start();
}

}  // namespace

TEST_CASE(
    "under pgbench, nothing is lost or doubled when the runtime, the source and the target each go down 20 times") {
    const auto source = servers::start_postgres({"wal_level=logical"});
    const auto target = servers::start_postgres();
    Link link(bank, *source);
    link.into(*target).query("CREATE TABLE totals(n bigint, delta bigint); INSERT INTO totals VALUES (0, 0)");
    link.configure("{source: pgbench_history, exits: [{library: '" + harness::exit_library("postgres_totals") +
                   "'}]}, {source: '*'}");
    std::mt19937 random(6);
    const auto pause = [&] { std::this_thread::sleep_for(std::chrono::milliseconds(random() % 80)); };
    // Each blow is to land on a runtime that is at work.
    const auto await_progress = [&] {
        REQUIRE(link.reaches("SELECT n > " + link.target("SELECT n FROM totals") + " FROM totals", "1"));
        pause();
    };

    auto pgbench = start_pgbench(link);
    auto daemon = link.start({"daemon"});
    for (int round = 0; round < harness::rounds(20); ++round) {
        INFO("round ", round);
        if (round > 0) await_progress();
        pause();
        daemon->signal(SIGKILL);
        const harness::Finished killed = daemon->wait();
        REQUIRE_MESSAGE(killed.status == 128 + SIGKILL, killed.err);
        daemon = link.start({"daemon"});

        await_progress();
        disturb(*source, round % 2 == 0);
        pgbench = start_pgbench(link);

        await_progress();
        disturb(*target, round % 4 < 2);
    }
    await_progress();
    pgbench.reset();
    REQUIRE(harness::eventually([&] {
        return link.source.query("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'") == "0";
    }));
    stop(*daemon);
    link.expect(0);

    for (const std::string table : {"branches", "tellers", "accounts", "history"}) {
        const std::string sql =
            "SELECT count(*), md5(string_agg(t::text, ',' ORDER BY t::text)) FROM pgbench_" + table + " t";
        CHECK_MESSAGE(link.target(sql) == link.source.query(sql), table);
    }
    CHECK(link.target("SELECT * FROM totals") == link.source.query("SELECT count(*), sum(delta) FROM pgbench_history"));
}
