#include <csignal>

#include "clients/postgres/connection.hpp"
#include "link.hpp"

namespace {

constexpr const char* two_tables =
    "CREATE TABLE a(id int PRIMARY KEY); CREATE TABLE b(id int PRIMARY KEY); INSERT INTO a VALUES (1); INSERT INTO b "
    "VALUES (1);";
constexpr const char* family =
    "CREATE TABLE parent(id int PRIMARY KEY); CREATE TABLE child(id int PRIMARY KEY, parent int REFERENCES parent);";

}  // namespace

TEST_CASE("the first load calls the points of a refresh, once") {
    Link link(two_tables);
    link.configure("{source: a, mapping: audit}");
    link.expect(0);
    link.source.query("INSERT INTO a VALUES (2)");
    link.expect(0);
    link.expect(0);
    CHECK(link.target("SELECT entry_type, id FROM a WHERE id IS NOT NULL") == "RR|1; PT|2");
}

TEST_CASE("a target table that has rows is refused until `existing` says what to do") {
    Link link(two_tables);
    link.target("CREATE TABLE a(id INTEGER PRIMARY KEY); INSERT INTO a VALUES (9)");
    CHECK_CONTAINS(link.expect(8), "existing: replace");
    CHECK(link.of_slot("slot_name").empty());
    std::string rows;
    SUBCASE("replace") {
        link.configure("{source: '*'}", ", existing: replace");
        rows = "1; 2";
    }
    SUBCASE("keep") {
        link.configure("{source: '*'}", ", existing: keep");
        rows = "2; 9";
    }
    link.expect(0);
    link.configure("{source: '*'}");
    link.source.query("INSERT INTO a VALUES (2)");
    link.expect(0);
    CHECK(link.target("SELECT id FROM a ORDER BY id") == rows);
    CHECK(link.target("SELECT id FROM b") == "1");
}

TEST_CASE("an interrupted first load does not redo finished tables, and joins the stream all the same") {
    Link link(two_tables);
    link.configure("{source: a, mapping: audit}, {source: b, exits: [" + Link::gate() + "]}");
    link.close_gate();
    const auto run = link.start({"run"});
    REQUIRE(link.waits_at_gate());
    run->signal(SIGKILL);
    run->wait();
    link.open_gate();
    link.source.query("INSERT INTO a VALUES (2); INSERT INTO b VALUES (2)");
    link.expect(0);
    CHECK(link.target("SELECT entry_type, id FROM a WHERE id IS NOT NULL") == "RR|1; PT|2");
    CHECK(link.target("SELECT id FROM b") == "1; 2");
}

TEST_CASE("a table that is listed later is loaded once, and again after a time off the list") {
    Link link(two_tables);
    link.configure("{source: a}");
    link.expect(0);
    link.source.query("INSERT INTO b VALUES (2); INSERT INTO a VALUES (2)");
    link.configure("{source: a}, {source: b}, {source: a, target: again}");
    link.expect(0);
    link.source.query("INSERT INTO b VALUES (3); INSERT INTO a VALUES (3)");
    link.expect(0);
    for (const std::string table : {"a", "b", "again"}) CHECK(link.target("SELECT id FROM " + table) == "1; 2; 3");

    link.configure("{source: a}");
    link.source.query("INSERT INTO b VALUES (4)");
    link.expect(0);
    link.configure("{source: a}, {source: b}");
    CHECK_CONTAINS(link.expect(8), "already has rows");
    link.configure("{source: a}, {source: b}", ", existing: replace");
    link.expect(0);
    CHECK(link.target("SELECT id FROM b") == "1; 2; 3; 4");
}

TEST_CASE("a daemon loads a table that joins the publication") {
    Link link(std::string(two_tables) + "CREATE PUBLICATION pub FOR TABLE a");
    link.into(servers::shared_postgres());
    const auto daemon = link.start({"daemon"});
    REQUIRE(link.reaches("SELECT id FROM a", "1"));
    link.source.query("ALTER PUBLICATION pub ADD TABLE b");
    link.source.query("INSERT INTO b VALUES (2)");
    REQUIRE(link.reaches("SELECT id FROM b ORDER BY id", "1; 2"));
    link.source.query("INSERT INTO b VALUES (3)");
    CHECK(link.reaches("SELECT id FROM b ORDER BY id", "1; 2; 3"));
    stop(*daemon);
}

TEST_CASE("tables that share a target table do not clear each other's rows") {
    Link link(
        "CREATE TABLE s1(id int PRIMARY KEY); CREATE TABLE s2(LIKE s1 INCLUDING ALL); INSERT INTO s1 VALUES (1); "
        "INSERT INTO s2 VALUES (2)");
    link.configure("{source: 's*', target: merged}");
    link.expect(0);
    link.source.query("CREATE TABLE s3(LIKE s1 INCLUDING ALL); INSERT INTO s3 VALUES (3)");
    link.expect(0);
    CHECK(link.target("SELECT id FROM merged") == "1; 2; 3");
}

TEST_CASE("tables that foreign keys link are loaded and truncated in an order that they allow") {
    Link link(std::string(family) + "INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1, 1)");
    link.into(servers::shared_postgres())
        .query(std::string(family) + "INSERT INTO parent VALUES (9); INSERT INTO child VALUES (9, 9)");
    link.targets.insert(link.targets.size() - 1, ", triggers: fire");
    link.configure("{source: child, exits: [" + Link::gate() + "]}, {source: parent}", ", existing: replace",
                   ", burst: {fetch_unit: 1}");
    link.close_gate();
    const auto run = link.start({"run"});
    REQUIRE(link.waits_at_gate());
    CHECK(link.target("SELECT id FROM parent") == "9");
    link.open_gate();
    CHECK(run->wait().status == 0);
    CHECK(link.target("SELECT * FROM parent, child") == "1|1|1");
    CHECK(link.target("SELECT count(DISTINCT xmin::text) FROM rowhook_bookmarks WHERE part <> ''") == "1");

    link.source.query("TRUNCATE parent CASCADE; INSERT INTO parent VALUES (2); INSERT INTO child VALUES (2, 2)");
    link.expect(0);
    CHECK(link.target("SELECT * FROM parent, child") == "2|2|2");
}

TEST_CASE("a child that is listed later waits for its parent to catch up") {
    Link link(family);
    link.into(servers::shared_postgres()).query(family);
    link.configure("{source: parent}");
    link.expect(0);
    link.source.query("INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1, 1)");
    link.configure("{source: parent}, {source: child}");
    link.expect(0);
    CHECK(link.target("SELECT * FROM child") == "1|1");
}

TEST_CASE("a parent is not replaced under a child that is already loaded") {
    Link link(std::string(family) + "INSERT INTO parent VALUES (1), (2); INSERT INTO child VALUES (1, 1)");
    link.into(servers::shared_postgres())
        .query(
            "CREATE TABLE parent(id int PRIMARY KEY); INSERT INTO parent VALUES (1);"
            "CREATE TABLE child(id int PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE)");
    link.configure("{source: child}");
    link.expect(0);
    link.configure("{source: child}, {source: parent}", ", existing: replace");
    CHECK_CONTAINS(link.expect(8), "rowhook refresh CONFIG --table public.parent --table public.child");
    link.expect(0, {"refresh", "--table", "public.parent", "--table", "public.child"});
    link.expect(0);
    CHECK(link.target("SELECT (SELECT count(*) FROM parent), * FROM child") == "2|1|1");
}

TEST_CASE("a refresh joins the stream with no gap or repeat") {
    Link link(two_tables);
    link.into(servers::shared_postgres());
    SUBCASE("after a run") {
        link.expect(0);
        link.target("DELETE FROM a");
    }
    SUBCASE("before the first run") {
        link.configure("{source: '*'}", ", initial_refresh: false");
        link.expect(0, {"refresh"});
    }
    rh::postgres::Connection open({link.source.url});
    open.run("BEGIN; INSERT INTO a VALUES (2)");
    link.source.query("INSERT INTO a VALUES (3); INSERT INTO b VALUES (3)");
    link.expect(0, {"refresh", "--table", "a"});
    CHECK(link.target("SELECT id FROM a ORDER BY id") == "1; 3");
    open.run("COMMIT");
    link.source.query("INSERT INTO a VALUES (4)");
    link.expect(0);
    CHECK(link.target("SELECT id FROM a ORDER BY id") == "1; 2; 3; 4");
    CHECK(link.target("SELECT id FROM b ORDER BY id") == "1; 3");
}

TEST_CASE("a table is refreshed beside a daemon while rows keep coming") {
    Link link(two_tables);
    link.into(servers::shared_postgres());
    const auto daemon = link.start({"daemon"});
    REQUIRE(link.reaches("SELECT id FROM b", "1"));
    rh::postgres::Connection writer({link.source.url});
    int last = 1;
    for (int round = 0; round < 3; ++round) {
        const auto refresh = link.start({"refresh", "--table", "a"});
        while (refresh->is_running()) {
            const std::string id = std::to_string(++last);
            writer.run("SELECT pg_sleep(0.001); INSERT INTO a VALUES (" + id + "); INSERT INTO b VALUES (" + id + ")");
        }
        const harness::Finished finished = refresh->wait();
        REQUIRE_MESSAGE(finished.status == 0, finished.err);
    }
    CHECK(link.reaches("SELECT count(*) FROM a FULL JOIN b USING (id) WHERE a.id = b.id", std::to_string(last)));
    stop(*daemon);
}
