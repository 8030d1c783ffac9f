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

#ifdef ROWHOOK_WITH_POSTGRES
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
    // Each write of a row makes a new version of it, in the next place of the page.
    CHECK(trial.sql("SELECT sum(n), max(ctid) FROM tallies") == "2000|(0,7)");
    CHECK(trial.sql("SELECT members, ctid FROM sums") == "2000|(0,1)");
}
#endif
