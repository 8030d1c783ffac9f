#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include "bank.hpp"
#include "harness/sanitizers.hpp"
#include "link.hpp"

namespace {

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
    end_pgbench(link, pgbench);
    stop(*daemon);
    link.expect(0);

    check_same_bank(link);
    CHECK(link.target("SELECT * FROM totals") == link.source.query("SELECT count(*), sum(delta) FROM pgbench_history"));
}
