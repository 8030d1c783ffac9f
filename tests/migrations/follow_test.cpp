#include "migrated.hpp"

namespace {

std::string witness(const std::string& params = "") {
    return "{library: '" + harness::exit_library("migrations_witness") + "', params: {" + params + "}}";
}

bool logs(const harness::Process& daemon, const std::string& text) {
    return harness::eventually([&] { return harness::contains(daemon.err_so_far(), text) || !daemon.is_running(); }) &&
           daemon.is_running();
}

}  // namespace

TEST_CASE("rules and exits stay with a renamed table and column, and the exits are told") {
    Link link("CREATE TABLE t (id int PRIMARY KEY, v text, pin text, n int); INSERT INTO t VALUES (1, 'a', 'p', 5)");
    link.configure("{source: public.t, key: [id], exclude: [pin], columns: {total: n}, exits: [" + witness() + "]}", "",
                   follow);
    link.expect(0);
    link.source.query(
        "INSERT INTO t VALUES (2, 'b', 'p', 6); ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME v TO w; ALTER TABLE u "
        "RENAME pin TO code;"
        "ALTER TABLE u RENAME n TO m; ALTER TABLE u RENAME id TO no; INSERT INTO u VALUES (3, 'c', 'p', 7)");
    const std::string printed = link.expect(0);
    CHECK_CONTAINS(printed, "told: public.u, once 'public.t'");
    CHECK_CONTAINS(printed, "told: w, once 'v'");
    CHECK(link.target("SELECT group_concat(name) FROM pragma_table_info('u')") == "no,w,total");
    CHECK(link.target("SELECT * FROM u ORDER BY no") == "1|A|5; 2|B|6; 3|C|7");
    for (const char* command : {"check", "verify", "refresh", "run"}) CHECK_LACKS(link.expect(0, {command}), "told:");
    link.expect(0, {"refresh", "--table", "u"});
    CHECK(link.target("SELECT * FROM u ORDER BY no") == "1|A|5; 2|B|6; 3|C|7");
}

TEST_CASE("the table of an exit's own is renamed with the one that it is named after") {
    Link link(three_rows);
    link.configure("{source: t, exits: [{stock: history}]}", "", follow);
    link.expect(0);
    link.source.query("ALTER TABLE t RENAME TO u; ALTER TABLE u RENAME v TO w; UPDATE u SET w = 'x' WHERE id = 1");
    link.expect(0);
    CHECK(link.target("SELECT w FROM u_history WHERE id = 1 ORDER BY w") == "a; x");
}

TEST_CASE("a table is reloaded through an exit that only shapes rows, and not through one that posts") {
    for (const bool posts : {false, true}) {
        Link link(three_rows);
        link.configure("{source: t, exits: [" + witness(posts ? "posts: true" : "") + "]}", "", follow);
        link.expect(0);
        link.source.query("ALTER TABLE t ALTER v TYPE text USING v || 'z'");
        posts ? expect_stop(link, "its exits would act on every row again") : void(link.expect(0));
        CHECK(link.target("SELECT v FROM t ORDER BY id") == "AZ; BZ; CZ");
    }
}

TEST_CASE("sums are not made anew without the operator's word") {
    Link link(
        "CREATE TABLE t (id int PRIMARY KEY, g int, n int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES "
        "(1, 1, 2), (2, 1, 3)");
    link.configure("{source: t, mapping: summarize, key: [g], accumulate: {total: n}}", "", follow);
    link.expect(0);
    link.source.query("ALTER TABLE t ALTER n TYPE int USING n * 100");
    expect_stop(link, "its sums would be made anew");
    CHECK(link.target("SELECT total FROM t") == "500");
}

TEST_CASE("a dumped target follows labels, partitions and NOT NULL, or the stop names the change") {
    const std::string schema =
        "CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (id int PRIMARY KEY, m mood, a int NOT NULL, b int NOT NULL, "
        "c int) PARTITION BY RANGE (id);"
        "CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (10);";
    for (const bool follows : {false, true}) {
        Link link(schema);
        link.into(servers::shared_postgres()).query(schema);
        link.configure("{source: t}", "", follows ? follow : "");
        link.expect(0);
        for (const auto& [migration, cause] : std::vector<std::pair<std::string, std::string>>{
                 {"ALTER TYPE mood ADD VALUE 'glad'", "has gained the label glad"},
                 {"CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (10) TO (20)", "has gained the partition t2"},
                 {"ALTER TABLE t ALTER a DROP NOT NULL", "now takes NULL in a"},
                 {"ALTER TABLE t DROP b, ALTER c SET NOT NULL", "has lost its column b"}}) {
            link.source.query(migration);
            follows ? void(link.expect(0)) : expect_stop(link, cause);
        }
        link.source.query("INSERT INTO t VALUES (1, 'sad', 1, 1), (11, 'glad', NULL, 1)");
        link.expect(0);
        check_equal(link, "SELECT id, m, a, c FROM t ORDER BY id");
        if (!follows) continue;
        link.source.query("DROP TABLE t1");
        CHECK_LACKS(link.expect(0), "reloaded");
        check_equal(link, "SELECT * FROM t");
        check_equal(
            link,
            "SELECT attname FROM pg_attribute WHERE attrelid = 't'::regclass AND attnotnull AND attnum > 0 ORDER BY 1");
    }
}

TEST_CASE(
    "a daemon notices a migration with no row after it, and goes on once that is made on the target or by migrate") {
    Link link(three_rows);
    link.into(servers::shared_postgres());
    link.expect(0);
    const auto daemon = link.start({"daemon"});
    link.source.query("INSERT INTO t VALUES (4, 'd')");
    REQUIRE(link.reaches("SELECT count(*) FROM t", "4"));
    link.source.query("ALTER TABLE t RENAME v TO w");
    REQUIRE(logs(*daemon, "had its column v renamed to w"));
    link.target("ALTER TABLE t RENAME v TO w");
    link.source.query("INSERT INTO t VALUES (5, 'e')");
    CHECK(link.reaches("SELECT w FROM t WHERE id = 5", "e"));

    link.source.query("ALTER TABLE t ALTER w TYPE text USING upper(w)");
    REQUIRE(logs(*daemon, "now differs from its source"));
    link.expect(0, {"migrate"});
    link.source.query("INSERT INTO t VALUES (6, 'f')");
    CHECK(link.reaches("SELECT string_agg(w, '' ORDER BY id) FROM t", "ABCDEf"));
    stop(*daemon);
}

TEST_CASE("a column that leaves its enum no longer has it in the target") {
    const std::string schema = "CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE t (id int PRIMARY KEY, m mood);";
    for (const char* migration : {"ALTER TABLE t ALTER m TYPE text", "ALTER TABLE t DROP m, ADD m int DEFAULT 7"}) {
        Link link(schema + "INSERT INTO t VALUES (1, 'calm')");
        link.into(servers::shared_postgres()).query(schema);
        link.expect(0);
        link.source.query(std::string(migration) + "; INSERT INTO t VALUES (2, '8')");
        expect_stop(link, "RHSCHEMA");
        check_equal(link, "SELECT * FROM t ORDER BY id");
    }
}

TEST_CASE("a reload takes along the tables whose foreign keys point to it") {
    const std::string schema =
        "CREATE TABLE u (id int PRIMARY KEY, name text); CREATE TABLE o (id int PRIMARY KEY, u int REFERENCES u);"
        "CREATE TABLE line (id int PRIMARY KEY, o int REFERENCES o);";
    for (const bool follows : {false, true}) {
        Link link(schema +
                  "INSERT INTO u VALUES (1, 'a'); INSERT INTO o VALUES (1, 1); INSERT INTO line VALUES (1, 1)");
        link.into(servers::shared_postgres()).query(schema);
        link.configure("{source: '*'}", "", follows ? follow : "");
        link.expect(0);
        link.source.query("ALTER TABLE u ALTER name TYPE text USING upper(name); INSERT INTO line VALUES (2, 1)");
        follows ? void(link.expect(0)) : expect_stop(link, "now differs");
        check_equal(link, "SELECT * FROM u, o, line ORDER BY line.id");
    }
}

TEST_CASE("a label can be renamed, and its name given to a new one") {
    const std::string schema = "CREATE TYPE st AS ENUM ('new', 'paid'); CREATE TABLE t (id int PRIMARY KEY, s st);";
    Link link(schema + "INSERT INTO t VALUES (1, 'paid')");
    link.into(servers::shared_postgres()).query(schema);
    link.configure("{source: t}", "", follow);
    link.expect(0);
    link.source.query("ALTER TYPE st RENAME VALUE 'paid' TO 'done'; ALTER TYPE st ADD VALUE 'paid'");
    link.source.query("INSERT INTO t VALUES (2, 'paid')");
    link.expect(0);
    check_equal(link, "SELECT * FROM t ORDER BY id");
}

TEST_CASE("a partition that is detached, and that a glob then takes, is detached in the target") {
    Link link(two_partitions);
    link.into(servers::shared_postgres()).query(std::string(two_partitions) + "DELETE FROM t");
    link.configure("{source: '*'}");
    link.expect(0);
    link.source.query("UPDATE t SET v = 'x'; ALTER TABLE t DETACH PARTITION t1; INSERT INTO t1 VALUES (2, 'c')");
    expect_stop(link, "now a table of its own");
    check_equal(link, "SELECT * FROM t");
    check_equal(link, "SELECT * FROM t1 ORDER BY id");
}

TEST_CASE("a rename waits for the changes that are held under the old names") {
    Link link(three_rows);
    link.configure("{source: t, on_error: error_table}", "", follow);
    link.expect(0);
    link.target("INSERT INTO t VALUES (4, 'mine')");
    link.source.query("INSERT INTO t VALUES (4, 'd')");
    link.expect(4);
    link.target("DELETE FROM t WHERE id = 4");
    link.source.query("ALTER TABLE t RENAME v TO w");
    expect_stop(link, "are held");
    check_equal(link, "SELECT id, w FROM t ORDER BY id");
}

TEST_CASE("a table of format 1 takes up its identity at the first start") {
    Link link(three_rows);
    link.expect(0);
    link.target(
        "UPDATE rowhook_bookmarks SET state = '1'; UPDATE rowhook_state SET value = 1 WHERE name = 'format';"
        "DELETE FROM rowhook_state WHERE name LIKE 'slot:%'; DROP TABLE rowhook_tables");
    link.source.query("INSERT INTO t VALUES (4, 'd')");
    link.expect(0);
    CHECK(link.target("SELECT value FROM rowhook_state WHERE name = 'format'") == "2");
    link.source.query("ALTER TABLE t ALTER v TYPE text USING upper(v)");
    expect_stop(link, "now differs");
    check_equal(link, "SELECT * FROM t ORDER BY id");
}
