// Peers that are dead or slow, and what the daemon says of itself meanwhile.

#include <csignal>

#include "proxied.hpp"

using harness::eventually;
using namespace std::chrono_literals;

namespace {

/// Makes the insert of each row after the first take that long.
void slow_down(const Proxied& site, int seconds) {
    site.database.query("CREATE TABLE t (id bigint PRIMARY KEY, note text, build integer)");
    site.database.query(
        site.side == Side::MariadbTarget
            ? fmt::format("CREATE TRIGGER naps BEFORE INSERT ON t FOR EACH ROW SET @nap = SLEEP({} * (NEW.id - 1))",
                          seconds)
            : fmt::format("CREATE FUNCTION naps() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM pg_sleep({} * "
                          "(NEW.id - 1)); RETURN NEW; END$$; "
                          "CREATE TRIGGER naps BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION naps()",
                          seconds));
}

bool is_napping(const Proxied& site) {
    return site.database.query(site.side == Side::MariadbTarget
                                   ? "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'"
                                   : "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") != "0";
}

}  // namespace

TEST_CASE("a connection that a proxy has lost is noticed, and its session is ended") {
    on_each_side([](Side side) {
        Proxied site(side);
        site.set_up(", peer_timeout: 2s");
        site.launch_until_level();
        for (const Proxy::Loss loss : {Proxy::Loss::ServerSide, Proxy::Loss::Silence, Proxy::Loss::ClientSide}) {
            CAPTURE(loss);
            site.proxy.lose(loss);
            site.add_row();
            // The server's own timeouts, which would free the lock or the slot in the end, take a minute.
            CHECK(seconds_for([&] { REQUIRE(site.is_level()); }) < 20);
        }
        CHECK_CONTAINS(site.daemon->err_so_far(), "no longer has the session");
        CHECK_CONTAINS(site.daemon->err_so_far(), "says that it is waiting for rowhook");

        site.proxy.set_mute(true);
        site.proxy.lose(Proxy::Loss::Silence);
        site.add_row();
        site.proxy.set_mute(!site.logs("cannot be asked why"));
        site.proxy.switch_to(site.database.server->port());
        site.require_healed();
    });
}

TEST_CASE("a slow statement is waited for, as stalled") {
    on_targets([](Side side) {
        Proxied site(side);
        slow_down(site, 5);
        site.set_up(", triggers: fire, peer_timeout: 4s", "stall_timeout: 2s");
        site.launch_until_level();
        site.add_row();
        CHECK(site.is_in_state("stalled"));
        CHECK(site.ask("/healthz").status == 503);
        CHECK(site.is_level());
        CHECK(site.metric(R"(interruptions_total{subscription="shop"})") == 0);
        site.require_healed();
    });
}

TEST_CASE("SIGTERM ends the wait for a slow, a dead and a mute server within 10 s") {
    std::vector<Side> sides{Side::PostgresSource, Side::PostgresTarget};
#ifdef ROWHOOK_WITH_MARIADB
    sides.push_back(Side::MariadbTarget);
#endif
    std::list<Proxied> slow;
    std::list<Proxied> others;
    for (const Side side : sides) {
        Proxied& mute = others.emplace_back(side);
        mute.set_up("", "", "?connect_timeout=100");
        mute.proxy.set_mute(true);
        mute.daemon = mute.start("daemon CONFIG");
        REQUIRE(eventually([&] { return mute.proxy.connections() > 0; }));

        Proxied& dead = others.emplace_back(side);
        dead.launch_until_level();
        if (side == Side::PostgresSource) continue;

        Proxied& busy = slow.emplace_back(side);
        slow_down(busy, 600);
        busy.set_up(", triggers: fire");
        busy.launch_until_level();
        busy.add_row();
        REQUIRE(eventually([&] { return is_napping(busy); }));
    }
    for (Proxied& site : others) {
        site.proxy.set_mute(true);
        site.proxy.lose(Proxy::Loss::ServerSide);
        site.add_row();
    }
    std::this_thread::sleep_for(1200ms);
    others.splice(others.end(), slow);
    const double seconds = seconds_for([&] {
        for (const Proxied& site : others) site.daemon->signal(SIGTERM);
        for (const Proxied& site : others) CHECK_STATUS(site.daemon->wait(), 0);
    });
    CHECK(seconds < 10);
    for (const Proxied& site : others) CHECK(eventually([&] { return !is_napping(site); }));
}

TEST_CASE("an idle source is healthy, and its lag is 0 only while it says so") {
    Proxied site(Side::PostgresSource);
    site.set_up("", "stall_timeout: 2s");
    site.launch_until_level();
    std::this_thread::sleep_for(2500ms);
    CHECK(site.ask("/healthz").body == "ok\nshop: streaming\n");
    site.proxy.lose(Proxy::Loss::ServerSide);
    CHECK(seconds_for([&] {
              REQUIRE(eventually([&] { return site.metric(R"(lag_seconds{subscription="shop"})") >= 5; }));
          }) < 10);
    CHECK(eventually([&] { return site.metric(R"(lag_bytes{subscription="shop"})") != 0; }));
    CHECK_CONTAINS(site.ask("/healthz").body, "failing\nshop: stalled, no progress for");
    site.proxy.switch_to(site.database.server->port());
    CHECK(site.shows(R"(lag_seconds{subscription="shop"} 0)"));
    site.require_healed();
}

TEST_CASE_FIXTURE(DaemonProject, "what is slow or has no work is healthy, and what only tries again is not") {
    const std::string stalls = ", stall_timeout: 1s";
    configure_all(
        {subscription("idle", tables() + stalls), subscription("absent", tables() + stalls),
         subscription("slow", tables() + stalls + ", burst: {fetch_unit: 1000}"),
         subscription("late", tables() + stalls + ", burst: {latency: 1h}"),
         subscription("stuck", tables() + stalls + ", on_error: retry, retry: {attempts: 100, delay: 10ms}")});
    write("idle.jsonl", row(1));
    write("late.jsonl", row(1));
    write("stuck.jsonl", row(1, "bad"));
    for (int id = 1; id <= 150; ++id) append("slow.jsonl", row(id, "slow"));
    launch();
    REQUIRE(is_in_state("stalled", "stuck"));
    std::this_thread::sleep_for(700ms);
    CHECK_CONTAINS(
        ask("/healthz").body,
        "failing\nidle: streaming\nabsent: waiting\nslow: streaming\nlate: streaming\nstuck: stalled, no progress");
    stop();
}

TEST_CASE_FIXTURE(DaemonProject, "five subscriptions on a server that does not answer start side by side") {
    Proxy proxy(servers::shared_postgres().port());
    proxy.set_mute(true);
    std::vector<std::string> all;
    for (const char* name : {"a", "b", "c", "d", "e"}) {
        all.push_back(
            fmt::format("{{name: {0}, source: {{type: file, path: changes.jsonl}}, target: {{type: postgres, url: "
                        "'postgres://nobody@127.0.0.1:{1}/{0}?connect_timeout=3'}}, {2}}}",
                        name, proxy.port(), tables()));
    }
    configure_all(all);
    // One after another, they would take 15 s.
    CHECK(seconds_for([&] { launch(); }) < 8);
    CHECK(is_in_state("waiting", "e"));
    CHECK_CONTAINS(ask("/status").body, "timeout expired");
}

TEST_CASE_FIXTURE(DaemonProject, "subscriptions that start together set up one new target") {
    on_targets([this](Side side) {
        const servers::Database target = server_of(side).create_database();
        std::vector<std::string> all;
        for (const char* name : {"a", "b", "c", "d", "e"}) {
            write(fmt::format("{}.jsonl", name), row(*name));
            all.push_back(fmt::format(
                "{{name: {0}, source: {{type: file, path: {0}.jsonl}}, target: {{type: {1}, url: '{2}'}}, {3}}}", name,
                side == Side::MariadbTarget ? "mariadb" : "postgres", target.url, tables()));
        }
        configure_all(all);
        launch();
        for (const char* name : {"a", "b", "c", "d", "e"})
            CHECK(shows(fmt::format(R"(read_total{{subscription="{}"}} 1)", name)));
        CHECK(target.query("SELECT count(*) FROM t") == "5");
        stop();
    });
}
