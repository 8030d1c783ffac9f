// Loads and refreshes while a daemon streams other tables.

#include <fmt/core.h>

#include <random>

#include "harness/sqlite.hpp"
#include "throttled.hpp"

namespace {

constexpr const char* big_and_small =
    "CREATE TABLE big(id int PRIMARY KEY, v int); INSERT INTO big SELECT n, 0 FROM generate_series(1, 30000) n;"
    "CREATE TABLE small(id int PRIMARY KEY); ANALYZE big;";
constexpr const char* sums_of_big = "SELECT count(*), sum(id), sum(v * id) FROM big";

std::string both_tables() {
    return "{source: big, exits: [" + Throttled::throttle() + "]}, {source: small}";
}

void change_both(const Link& link, int id) {
    link.source.query(
        fmt::format("UPDATE big SET v = v + 1 WHERE id % 1000 = {0}; DELETE FROM big WHERE id = 500 + {0};"
                    "INSERT INTO big VALUES (-{0}, 1); INSERT INTO small VALUES ({0})",
                    id));
}

void require_level(const Link& link) {
    REQUIRE(link.reaches(sums_of_big, link.source.query(sums_of_big)));
    const std::string now = link.source.query("INSERT INTO small VALUES (0) RETURNING pg_current_wal_insert_lsn()");
    CHECK(harness::eventually([&] { return link.of_slot("confirmed_flush_lsn >= '" + now + "'") == "1"; }));
    CHECK(link.target("SELECT count(*) FROM small") == link.source.query("SELECT count(*) FROM small"));
}

}  // namespace

TEST_CASE("another table flows during a first load, and the loaded one then catches up") {
    Throttled link(big_and_small);
    SUBCASE("into SQLite") {}
    SUBCASE("into PostgreSQL") {
        link.into(servers::shared_postgres());
    }
    link.configure(both_tables());
    link.folder.write("slow", "");
    const auto daemon = link.start({"daemon"});
    REQUIRE(link.reaches("SELECT count(*) FROM big WHERE id = 1", "1"));
    for (int id = 1; id <= 2; ++id) {
        change_both(link, id);
        REQUIRE(link.reaches("SELECT max(id) FROM small", std::to_string(id)));
    }
    CHECK(link.shows_in_status("left"));
    CHECK(link.number("SELECT count(*) FROM big") < 30'000);
    link.remove("slow");
    require_level(link);
    stop(*daemon);
}

TEST_CASE("another table flows during a refresh, which readers see whole or not at all") {
    Throttled link(big_and_small);
    servers::Server* server = &servers::shared_postgres();
    bool is_killed = false;
    SUBCASE("into PostgreSQL") {}
    SUBCASE("and the refresh is killed") {
        is_killed = true;
    }
#ifdef ROWHOOK_WITH_MARIADB
    SUBCASE("into MariaDB") {
        server = &servers::shared_mariadb();
    }
#endif
    link.into(*server);
    link.configure(both_tables());
    const auto daemon = link.start({"daemon"});
    const std::string old_rows = link.source.query(sums_of_big);
    REQUIRE(link.reaches(sums_of_big, old_rows));

    link.folder.write("slow", "");
    const auto refresh = link.start({"refresh", "--table", "big"});
    REQUIRE(link.shows_in_status("left"));
    for (int id = 1; id <= 2; ++id) {
        change_both(link, id);
        REQUIRE(link.reaches("SELECT max(id) FROM small", std::to_string(id)));
    }
    CHECK(link.target(sums_of_big) == old_rows);
    REQUIRE(refresh->is_running());
    if (is_killed) refresh->signal(SIGKILL);
    link.remove("slow");
    const harness::Finished finished = refresh->wait();
    CHECK_MESSAGE((finished.status == 0) != is_killed, finished.err);
    require_level(link);
    CHECK_LACKS(link.expect(0, {"status"}), "loading");
    stop(*daemon);
}

TEST_CASE("a file's stream flows beside a refresh until a change is for that table, which then waits") {
    Throttled link("CREATE TABLE unused(id int PRIMARY KEY);");
    const servers::Database& target = link.into(servers::shared_postgres());
    target.query("CREATE TABLE big(id int PRIMARY KEY); CREATE TABLE small(id int PRIMARY KEY)");
    std::string rows = "id\n";
    for (int id = 1; id <= 30'000; ++id) rows += fmt::format("{}\n", id);
    link.folder.write("big.csv", rows);
    link.folder.write("link.yaml",
                      "version: 1\nsubscriptions:\n  - {name: link, source: {type: file, path: changes.jsonl}, " +
                          link.targets + ", tables: [{source: big, refresh: {csv: big.csv}, exits: [" +
                          Throttled::throttle() + "]}, {source: small}]}\n");
    const auto insert = [&](const char* table, int id) {
        link.folder.append(
            "changes.jsonl",
            fmt::format(R"({{"op":"c","source":{{"table":"{}"}},"after":{{"id":{}}}}})", table, id) + "\n");
    };
    insert("small", 1);
    const auto daemon = link.start({"daemon"});
    REQUIRE(link.reaches("SELECT max(id) FROM small", "1"));

    link.folder.write("slow", "");
    const auto refresh = link.start({"refresh", "--table", "big"});
    REQUIRE(link.shows_in_status("left"));
    insert("small", 2);
    REQUIRE(link.reaches("SELECT max(id) FROM small", "2"));
    insert("big", 0);
    insert("small", 3);
    CHECK(link.target("SELECT count(*) FROM big") == "0");
    link.remove("slow");
    CHECK(refresh->wait().status == 0);
    CHECK(link.reaches("SELECT count(*), (SELECT max(id) FROM small) FROM big", "30001|3"));
    stop(*daemon);
}

TEST_CASE("a refresh of a SQLite table shows its progress to other processes") {
    Throttled link(big_and_small);
    link.configure(both_tables());
    link.expect(0);
    link.folder.write("slow", "");
    const auto refresh = link.start({"refresh", "--table", "big"});
    CHECK(link.shows_in_status("left"));
    link.remove("slow");
    CHECK(refresh->wait().status == 0);
    CHECK_LACKS(link.expect(0, {"status"}), "loading");
}

TEST_CASE("two targets end equal to the source, whenever a daemon and a refresh are killed") {
    for (const unsigned seed : {1U, 2U}) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        Throttled link(std::string(big_and_small) + "ALTER TABLE big REPLICA IDENTITY FULL;");
        const servers::Database other = servers::shared_postgres().create_database();
        link.into(servers::shared_postgres());
        link.targets = fmt::format("targets: {{a: {{type: postgres, url: '{}'}}, b: {{type: postgres, url: '{}'}}}}",
                                   link.server_target.url, other.url);
        link.configure("{source: big, into: a}, {source: small, into: a}, {source: big, into: b, exits: [" +
                       Throttled::throttle() + "]}, {source: small, into: b, mapping: audit}");
        int id = 0;
        for (int round = 0; round < 8; ++round) {
            if (round < 4) link.folder.write("slow", "");
            if (round == 4) link.remove("slow");
            const auto daemon = link.start({"daemon"});
            const auto refresh = round > 0 && random() % 3 == 0 ? link.start({"refresh", "--table", "big"}) : nullptr;
            for (auto steps = 3 + random() % 12; steps > 0; --steps) {
                change_both(link, ++id);
                link.source.query(fmt::format("UPDATE big SET id = id + 40000 WHERE id = {}; SELECT pg_sleep(0.04)",
                                              1 + random() % 30'000));
            }
            if (refresh && (round < 4 || random() % 2 == 0)) refresh->signal(SIGKILL);
            daemon->signal(SIGKILL);
            daemon->wait();
            if (refresh) refresh->wait();
        }
        link.expect(0);
        CHECK(link.target(sums_of_big) == link.source.query(sums_of_big));
        CHECK(other.query(sums_of_big) == link.source.query(sums_of_big));
        CHECK(other.query("SELECT count(id), count(DISTINCT id) FROM small") == fmt::format("{0}|{0}", id));
    }
}

TEST_CASE("a query is taken in bursts of `fetch_unit` rows, which become visible together") {
    Link link("CREATE TABLE t(id int PRIMARY KEY);");
    const auto refresh = [&](int status, const char* rows) {
        harness::sqlite(link.folder.path("master.db"),
                        fmt::format("DROP TABLE IF EXISTS t; CREATE TABLE t(id INT); INSERT INTO t VALUES {}", rows));
        return link.expect(status, {"refresh", "--json"});
    };
    link.configure("{source: t, key: [id], refresh: {url: 'sqlite:master.db', query: 'SELECT id FROM t'}}", "",
                   ", burst: {fetch_unit: 2}");
    CHECK_CONTAINS(refresh(0, "(1), (2), (3), (4), (5)"), "\"bursts\":3");
    CHECK_CONTAINS(refresh(0, "(1), (2), (3), (4)"), "\"bursts\":2");
    refresh(12, "(6), (7), (8), (9), (9)");
    CHECK(link.target("SELECT id FROM t") == "1; 2; 3; 4");
}
