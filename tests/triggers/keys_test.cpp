#include <fmt/core.h>

#include <csignal>

#include "replica.hpp"

namespace {

constexpr const char* some_rows = "INSERT INTO parent VALUES (1, 0), (2, 0); INSERT INTO child VALUES (1, 1), (2, 2);";

}  // namespace

TEST_CASE("cascades, self-references and cycles that both sides have load and stream") {
    on_every_target([](Replica& replica) {
        const std::string tables =
            family() +
            "CREATE TABLE t (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) REFERENCES t (id));"
            "CREATE TABLE a (id int PRIMARY KEY, b int{});"
            "CREATE TABLE b (id int PRIMARY KEY, a int, FOREIGN KEY (a) REFERENCES a (id));{}";
        const std::string key = "FOREIGN KEY (b) REFERENCES b (id)";
        const std::string altered = fmt::format(fmt::runtime(tables), "", "ALTER TABLE a ADD " + key);
        replica.source.query(altered);
        replica.target(replica.server_target.server ? altered : fmt::format(fmt::runtime(tables), ", " + key, ""));
        replica.source.query(std::string(some_rows) +
                             "INSERT INTO t VALUES (1, NULL), (2, 1), (3, 2); UPDATE t SET boss = NULL WHERE id = 1;"
                             "WITH x AS (INSERT INTO a VALUES (1, 1)) INSERT INTO b VALUES (1, 1)");
        const auto check_all = [&] {
            replica.expect(0);
            for (const std::string table : {"parent", "child", "t", "a", "b"})
                replica.check_equal("SELECT * FROM " + table + " ORDER BY id");
        };
        CHECK_LACKS(replica.expect(0, "check"), "foreign key");
        check_all();
        replica.source.query(
            "DELETE FROM parent WHERE id = 1; UPDATE parent SET id = 5; DELETE FROM t;"
            "WITH x AS (INSERT INTO a VALUES (2, 2)) INSERT INTO b VALUES (2, 2)");
        check_all();
        replica.expect(0, "refresh", "--table parent");
        CHECK(replica.target("SELECT * FROM child") == "2|5");
    });
}

TEST_CASE("a key that only the target has keeps acting beside those that are quiet") {
    on_every_target([](Replica& replica) {
        replica.both(family() + "CREATE TABLE other (id int PRIMARY KEY)");
        replica.source.query(std::string(some_rows) + "INSERT INTO other VALUES (1)");
        replica.target("CREATE TABLE note (id int, FOREIGN KEY (id) REFERENCES other (id) ON DELETE CASCADE)");
        replica.expect(0);
        replica.target("INSERT INTO note VALUES (1)");
        replica.source.query("DELETE FROM parent WHERE id = 1; DELETE FROM other; DELETE FROM parent");
        replica.expect(0);
        CHECK(replica.target("SELECT count(*) FROM note") == "0");

        replica.target("CREATE TABLE tag (id int, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE)");
        const std::string printed = replica.expect(8);
        CHECK_CONTAINS(printed, "only the target has the cascade");
        if (!replica.address.starts_with("type: postgres")) return;
        replica.follow_advice(printed);
        replica.source.query(some_rows);
        replica.expect(0);
        replica.target("INSERT INTO tag VALUES (1), (2)");
        replica.source.query("DELETE FROM parent WHERE id = 1");
        replica.expect(0);
        CHECK(replica.target("SELECT * FROM tag, child") == "2|2|2");
    });
}

TEST_CASE("values shift under a deferrable key") {
    Replica replica;
    replica.both(
        "CREATE TABLE second (id int PRIMARY KEY, pos int UNIQUE DEFERRABLE);"
        "CREATE TABLE sole (id int, pos int UNIQUE DEFERRABLE); ALTER TABLE sole REPLICA IDENTITY FULL;"
        "CREATE TABLE prime (id int, pos int PRIMARY KEY DEFERRABLE); ALTER TABLE prime REPLICA IDENTITY FULL");
    for (const char* statement :
         {"INSERT INTO {} SELECT n, n FROM generate_series(1, 200) n", "UPDATE {} SET pos = pos + 1"}) {
        for (const char* table : {"second", "sole", "prime"})
            replica.source.query(fmt::format(fmt::runtime(statement), table));
        replica.expect(0);
    }
    for (const std::string table : {"second", "sole", "prime"})
        replica.check_equal("SELECT * FROM " + table + " ORDER BY id");
}

TEST_CASE("a refresh of a parent leaves the rows of a child that it does not reload") {
    on_every_target([](Replica& replica) {
        replica.source.query(family() + some_rows);
        replica.target(family());
        replica.set("{source: parent}");
        CHECK_CONTAINS(replica.expect(0, "check"), "this subscription does not fill");
        replica.expect(0);
        replica.target("INSERT INTO child VALUES (1, 1)");
        replica.expect(0, "refresh", "--table parent");
        CHECK(replica.target("SELECT * FROM child") == "1|1");
    });
}

TEST_CASE("a child that another subscription fills under another name keeps its rows") {
    Replica replica;
    replica.both(family() + some_rows);
    replica.target("ALTER TABLE child RENAME TO kids");
    replica.set("{source: parent}", "", ", existing: replace");
    replica.expect(0);
    replica.expect(0, "refresh");
    CHECK(replica.target("SELECT count(*) FROM kids") == "2");
}

TEST_CASE("a refresh is refused where a key of the target's own would cascade its clear") {
    on_every_target([](Replica& replica) {
        replica.both("CREATE TABLE parent (id int PRIMARY KEY)");
        replica.source.query("INSERT INTO parent VALUES (1)");
        const bool is_postgres = replica.address.starts_with("type: postgres");
        const std::string child = is_postgres ? "elsewhere.kid" : "Kid";
        replica.target(fmt::format("{}CREATE TABLE {} (id int, FOREIGN KEY (id) REFERENCES {} (id) ON DELETE CASCADE)",
                                   is_postgres ? "CREATE SCHEMA elsewhere;" : "", child,
                                   replica.server_target.server ? "parent" : "PARENT"));
        replica.set(is_postgres ? "{source: parent, target: public.parent}" : "{source: parent}");
        replica.expect(0);
        replica.expect(0, "refresh");
        replica.target("INSERT INTO " + child + " VALUES (1)");
        CHECK_CONTAINS(replica.expect(8, "refresh"), "foreign key");
        replica.expect(0, "reset", "--yes");
        replica.set("{source: parent}", "", ", existing: replace");
        CHECK_CONTAINS(replica.expect(8), "foreign key");
        CHECK(replica.target("SELECT * FROM " + child) == "1");
    });
}

TEST_CASE("a child of a held parent waits, in the stream and in a replay") {
    Replica replica;
    replica.both(family());
    replica.target("ALTER TABLE parent ADD CONSTRAINT small CHECK (n < 9)");
    replica.set("{source: '*', on_error: error_table}");
    replica.expect(0);
    replica.source.query(
        "INSERT INTO parent VALUES (1, 9), (2, 0); INSERT INTO child VALUES (1, 1), (2, 2), (3, NULL)");
    replica.expect(4);
    CHECK(replica.target("SELECT id FROM child ORDER BY id") == "2; 3");
    replica.expect(4, "errors replay", "--all");
    CHECK(replica.target("SELECT id FROM child ORDER BY id") == "2; 3");
    replica.target("ALTER TABLE parent DROP CONSTRAINT small");
    replica.expect(0, "errors replay", "--all");
    replica.check_equal("SELECT * FROM child ORDER BY id");
}

TEST_CASE("check names the keys that a filter or suppress can break") {
    Replica replica;
    replica.both(family());
    for (const char* tables : {"{source: parent, exits: [{stock: filter, params: {where: 'n > 0'}}]}, {source: child}",
                               "{source: parent, suppress: [insert]}, {source: child}",
                               "{source: parent}, {source: child, suppress: [delete]}"}) {
        replica.set(tables);
        CHECK_CONTAINS(replica.expect(0, "check"), "child_up_fkey");
    }
}

TEST_CASE("a repair does not cascade") {
    Replica replica;
    replica.both(family());
    replica.source.query(some_rows);
    replica.expect(0);
    replica.target("INSERT INTO parent VALUES (9, 0); UPDATE child SET up = 9 WHERE id = 1");
    replica.rowhook("verify CONFIG --repair --table parent");
    CHECK(replica.target("SELECT count(*) FROM parent") == "2");
    CHECK(replica.target("SELECT count(*) FROM child") == "2");
}

TEST_CASE("the right to switch keys off is asked for only where it is needed") {
    Replica replica;
    const std::string user = replica.become_plain_user();
    const std::string as_user = "SET ROLE " + user + ";";
    replica.source.query(family("") + some_rows);
    replica.target(as_user + family("") + logging_trigger("own", "parent", "seen"));
    replica.expect(0);
    CHECK(replica.target("SELECT count(*) FROM seen") == "2");

    const std::string tree = "CREATE TABLE tree (id int PRIMARY KEY, up int REFERENCES tree ON DELETE CASCADE)";
    replica.source.query(tree + "; INSERT INTO tree VALUES (2, 1), (1, NULL)");
    replica.target(as_user + tree);
    const std::string printed = replica.expect(8);
    CHECK_CONTAINS(printed, "GRANT SET ON PARAMETER session_replication_role TO " + user);
    replica.follow_advice(printed);
    replica.expect(0);
    replica.check_equal("SELECT * FROM tree ORDER BY id");
}

TEST_CASE("tables and triggers that come under a daemon are judged") {
    Replica replica;
    replica.both("CREATE TABLE first (id int PRIMARY KEY)");
    replica.source.query("INSERT INTO first VALUES (1)");
    const auto daemon = replica.start("daemon CONFIG");
    const auto reaches = [&](const std::string& sql, const std::string& rows) {
        return harness::eventually([&] { return !daemon->is_running() || replica.target(sql) == rows; });
    };
    REQUIRE(reaches("SELECT id FROM first", "1"));
    const std::string migration = family() + logging_trigger("copied", "first", "log");
    replica.target(migration);
    replica.source.query(migration + some_rows);
    REQUIRE(reaches("SELECT count(*) FROM child", "2"));
    replica.source.query("INSERT INTO first VALUES (2); DELETE FROM parent WHERE id = 1");
    CHECK(reaches("SELECT id FROM child", "2"));
    CHECK(reaches("SELECT id FROM log", "2"));
    daemon->signal(SIGTERM);
    CHECK_STATUS(daemon->wait(), 0);
}
