// What the sets and the cache save, and what they must not change, in cases that random histories do not reach.
#include <fmt/core.h>

#include <csignal>
#include <string>

#include "harness/check.hpp"
#include "trial.hpp"

namespace {

std::string inserts(int first, int count, int n = 1) {
    std::string lines;
    for (int id = first; id < first + count; ++id)
        lines += harness::inserted("plain", fmt::format(R"({{"id":{},"n":{}}})", id, n));
    return lines;
}

std::string table_with_reader(const std::string& use) {
    return fmt::format("tables: [{{source: plain, exits: [{{library: {}, protects: false, params: {{use: {}}}}}]}}]\n",
                       harness::exit_library("exit_reader"), use);
}

}  // namespace

TEST_CASE("an upsert never fires on another unique key") {
    for (const std::string& kind : kinds()) {
        CAPTURE(kind);
        const Trial trial(kind);
        trial.sql(std::string(history_tables) + "INSERT INTO distinct_links VALUES (1000, 0, 'kept', 150);");
        std::string lines;
        for (int id = 0; id < 200; ++id)
            lines +=
                harness::inserted("distinct_links", fmt::format(R"({{"id":{0},"n":1,"doc":"new","link":{0}}})", id));
        trial.changes(lines);
        trial.configure_with("on_error: error_table\ntables: [{source: distinct_links, mapping: adaptive}]\n");
        CHECK_STATUS(trial.run(), 4);
        CHECK(trial.sql("SELECT id, doc FROM distinct_links WHERE link = 150") == "1000|kept");
        CHECK(trial.sql("SELECT count(*) FROM distinct_links") == "200");
        CHECK(trial.sql("SELECT code FROM rowhook_errors") == "RHREFUSE");
    }
}

TEST_CASE("a queued statement that fails is blamed on its own change") {
    for (const std::string& kind : kinds()) {
        CAPTURE(kind);
        const Trial trial(kind);
        trial.sql(std::string(history_tables) + fmt::format("INSERT INTO tallies VALUES ({}, 0);", 150 % 7));
        trial.changes(inserts(0, 150) + inserts(150, 1, 902) + inserts(151, 100));
        trial.configure_with("on_error: error_table\n" + table_with_reader("execute"));
        CHECK_STATUS(trial.run(), 4);
        CHECK(trial.sql("SELECT count(*), sum(n) FROM plain") == "250|250");
        CHECK(trial.sql("SELECT count(*) FROM rowhook_errors") == "1");
    }
}

TEST_CASE("a lookup and a total stay right beside a second writer") {
    for (const std::string& kind : kinds()) {
        // SQLite lets one writer in at a time, and only between two bursts.
        if (kind == "sqlite") continue;
        CAPTURE(kind);
        const Trial trial(kind);
        trial.sql(std::string(history_tables) +
                  "INSERT INTO tallies VALUES (0, 0); INSERT INTO parents (id, n) VALUES (0, 0);");
        trial.changes(inserts(1, 99));
        trial.configure_with(table_with_reader("lookup add"));
        const auto daemon = trial.start("daemon CONFIG");
        int own_additions = 0;
        const auto comes_to = [&](int changes) {
            return harness::eventually([&] {
                trial.sql("UPDATE tallies SET n = n + 1 WHERE id = 0");
                ++own_additions;
                return trial.sql("SELECT count(*) FROM seen") == std::to_string(changes);
            });
        };
        REQUIRE(comes_to(99));
        int changes = 99;
        for (int round = 1; round <= 3; ++round) {
            trial.sql(fmt::format("UPDATE parents SET n = {}", round));
            std::string lines;
            for (int turn = 0; turn < 500; ++turn)
                lines += inserts(0, 1) + harness::deleted("plain", R"({"id":0,"n":1})");
            trial.more_changes(lines);
            REQUIRE(comes_to(changes += 1000));
            // On these turns the exit emits nothing but the parent's value.
            CHECK(trial.sql(fmt::format("SELECT DISTINCT rows_then FROM seen WHERE change_number > {} AND "
                                        "change_number % 2 = 1 AND change_number % 17 <> 0",
                                        changes - 1000)) == std::to_string(round));
        }
        daemon->signal(SIGTERM);
        CHECK_STATUS(daemon->wait(), 0);
        CHECK(trial.sql("SELECT sum(n) FROM tallies") == std::to_string(changes + own_additions));
    }
}

TEST_CASE("a default that draws from a sequence numbers the rows in the order of their changes") {
    for (const std::string& kind : kinds()) {
        if (kind == "sqlite") continue;
        const Trial trial(kind);
        trial.sql(
            fmt::format("CREATE SEQUENCE s; CREATE TABLE plain (id bigint PRIMARY KEY, n integer, "
                        "invoice varchar(20) DEFAULT (concat('I', nextval({}))))",
                        kind == "postgres" ? "'s'" : "s"));
        trial.changes(inserts(9, 1) + harness::deleted("plain", R"({"id":9,"n":1})") + inserts(9, 1) + inserts(1, 2));
        trial.configure_with("tables: [{source: plain, apply: net}]\n");
        CHECK_STATUS(trial.run(), 0);
        CHECK(trial.sql("SELECT id, invoice FROM plain ORDER BY 2") == "9|I2; 1|I3; 2|I4");
    }
}

#ifdef ROWHOOK_WITH_MARIADB
TEST_CASE("a statement may not write a table that cannot roll back") {
    const Trial trial("mariadb");
    trial.sql(std::string(history_tables) + "ALTER TABLE tallies ENGINE=MyISAM; INSERT INTO tallies VALUES (1, 0)");
    trial.changes(inserts(1, 1));
    trial.configure_with(table_with_reader("execute"));
    CHECK_CONTAINS(trial.run().err, "the table tallies uses the engine MyISAM");
    CHECK(trial.sql("SELECT n FROM tallies") == "0");
}
#endif

#ifdef ROWHOOK_WITH_POSTGRES
TEST_CASE("a total starts from the default of its column's domain") {
    const Trial trial("postgres");
    trial.sql(
        "CREATE DOMAIN bonus AS bigint DEFAULT 100;"
        "CREATE TABLE sums (id bigint PRIMARY KEY, a bigint, b bonus)");
    trial.changes(inserts(1, 3));
    trial.configure_with(
        "tables:\n"
        "  - {source: plain, apply: net, target: sums, mapping: summarize, key: [id], accumulate: {a: n}}\n"
        "  - {source: plain, apply: net, target: sums, mapping: summarize, key: [id], accumulate: {b: n}}\n");
    CHECK_STATUS(trial.run(), 0);
    CHECK(trial.sql("SELECT DISTINCT a, b FROM sums") == "1|101");
}

TEST_CASE("a default that reads another table sees its writes in their order") {
    const Trial trial("postgres");
    trial.sql(std::string(history_tables) +
              "CREATE FUNCTION so_far() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM plain';"
              "CREATE TABLE counted (id bigint PRIMARY KEY, n integer, rows_then bigint DEFAULT so_far())");
    trial.changes(inserts(1, 4));
    trial.configure_with("tables: [{source: plain, apply: net}, {source: plain, target: counted, apply: net}]\n");
    CHECK_STATUS(trial.run(), 0);
    CHECK(trial.sql("SELECT rows_then FROM counted ORDER BY id") == "1; 2; 3; 4");
}

TEST_CASE("a total is written once for many changes") {
    const Trial trial("postgres");
    trial.sql(std::string(history_tables) + "CREATE TABLE sums (n bigint PRIMARY KEY, members bigint);");
    trial.changes(inserts(0, 2000));
    trial.configure_with(
        fmt::format("burst: {{fetch_unit: 2000}}\ntables:\n"
                    "  - {{source: plain, apply: net, exits: [{{library: {}, params: {{use: add}}}}]}}\n"
                    "  - {{source: plain, apply: net, target: sums, mapping: summarize, key: [n], count: members}}\n",
                    harness::exit_library("exit_reader")));
    CHECK_STATUS(trial.run(), 0);
    // Each write of a row makes a new version of it, in the next place of the page. The first change goes alone.
    CHECK(trial.sql("SELECT sum(n), max(ctid) FROM tallies") == "2000|(0,8)");
    CHECK(trial.sql("SELECT members, ctid FROM sums") == "2000|(0,2)");
}
#endif
