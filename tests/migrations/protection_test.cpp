#include <csignal>
#include <string>
#include <vector>

#include "generator.hpp"
#include "migrated.hpp"

namespace {

constexpr const char* masked_and_rest = "{source: t, exits: [{stock: mask, params: {columns: [v]}}]}, {source: '*'}";

std::string names_in_target(const Link& link) {
    return link.target(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'rowhook_*' AND name NOT GLOB "
        "'sqlite_*' ORDER BY 1");
}

constexpr const char* one_secret =
    "CREATE TABLE t (id int PRIMARY KEY, hidden text, note text); INSERT INTO t VALUES (1, 'SECRET', 'hello');";

std::string masking(const std::string& hidden, const std::string& clear) {
    return "{source: t, clear: [id, " + clear + "], exits: [{stock: mask, params: {columns: [" + hidden + "]}}]}";
}

std::string swap_names_in(const std::string& table) {
    const std::string rename = "ALTER TABLE " + table + " RENAME ";
    return rename + "hidden TO x; " + rename + "note TO hidden; " + rename + "x TO note; ";
}

/// For a table whose secret is now called `note`: nothing loads it until the user has said that the masks are right.
void check_waits_for_word(const Link& link, const std::string& cause) {
    CHECK_CONTAINS(link.expect(12), cause);
    link.expect(8, {"refresh"});
    link.expect(4, {"verify", "--repair"});
    link.expect(12, {"migrate", "--masks-checked", "public.other"});
    const std::vector<std::string> way_on = printed_command(link.expect(12, {"migrate"}));
    CHECK(way_on == std::vector<std::string>{"migrate", "--masks-checked", "public.t"});
    for (const std::string& table : split(names_in_target(link), "; "))
        CHECK_LACKS(link.target("SELECT * FROM " + table), "SECRET");

    link.configure(masking("note", "hidden"), "", follow);
    link.expect(0, way_on);
    link.source.query("INSERT INTO t (id, note, hidden) VALUES (2, 'SECRET', 'hello')");
    link.expect(0);
    CHECK(link.target("SELECT id, note, hidden FROM t ORDER BY id") == "1|***|hello; 2|***|hello");
}

}  // namespace

TEST_CASE("where a hidden value may have passed to another name, only the user's word on the masks goes on") {
    Link link(one_secret);
    link.configure(masking("hidden", "note"), "", follow);
    link.expect(0);
    const std::string copy_old = "CREATE TABLE t (LIKE old INCLUDING ALL); INSERT INTO t SELECT * FROM old; ";
    const std::string set_aside = "ALTER TABLE t RENAME TO old; ";
    SUBCASE("in a copy that replaces the table") {
        link.source.query(swap_names_in("t") + set_aside + copy_old + "DROP TABLE old");
        check_waits_for_word(link, "it has note where hidden was");
    }
    SUBCASE("in a copy with the stored order, while the former table shows the swap") {
        link.source.query(swap_names_in("t") + set_aside +
                          "CREATE TABLE t (id int PRIMARY KEY, hidden text, note text); "
                          "INSERT INTO t SELECT id, hidden, note FROM old");
        check_waits_for_word(link, "has passed to another column of the former table");
    }
    SUBCASE("in a copy that takes the name after a rename has been followed") {
        link.source.query(set_aside);
        link.expect(0);
        link.source.query(swap_names_in("old") + copy_old + "DROP TABLE old");
        check_waits_for_word(link, "it has note where hidden was");
    }
    SUBCASE("in the table itself") {
        link.source.query(swap_names_in("t"));
        check_waits_for_word(link, "has another column under the name");
    }
}

TEST_CASE("a protected table that was replaced while it had no entry is held to its former columns") {
    Link link(std::string(one_secret) + "CREATE TABLE other (id int PRIMARY KEY)");
    const std::string both = masking("hidden", "note") + ", {source: other}";
    link.configure(both, "", follow);
    link.expect(0);
    link.configure("{source: other}");
    link.expect(0, {"migrate"});
    link.configure(both, "", follow);
    link.source.query("DROP TABLE t");
    link.source.query(
        "CREATE TABLE t (id int PRIMARY KEY, note text, hidden text); INSERT INTO t VALUES (1, 'SECRET')");
    CHECK_CONTAINS(link.expect(8, {"refresh"}), "is another table now");
    CHECK_CONTAINS(link.expect(12, {"migrate"}), "--masks-checked public.t");
    CHECK(link.target("SELECT * FROM t") == "1|***|hello");
}

TEST_CASE("a protected table that is replaced by its like is followed, and one with another type is not") {
    Link link(one_secret);
    link.configure(masking("hidden", "note"), "", follow);
    link.expect(0);
    const std::string replace =
        "CREATE TABLE n (LIKE t INCLUDING ALL); INSERT INTO n SELECT id + 1, hidden, note FROM t; DROP TABLE t; "
        "ALTER TABLE n RENAME TO t; ";
    link.source.query(replace);
    link.expect(0);
    CHECK(link.target("SELECT * FROM t") == "2|***|hello");
    link.source.query(replace + "ALTER TABLE t ALTER note TYPE varchar(9)");
    expect_stop(link, "its column note has another type");
    CHECK(link.target("SELECT * FROM t") == "3|***|hello");
}

TEST_CASE("a glob takes no table that appears beside a protected one until it is named, and the others flow") {
    Link link(std::string(two_partitions) + "CREATE TABLE other (id int PRIMARY KEY)");
    link.configure(masked_and_rest, "", follow);
    link.expect(0);
    link.source.query(
        "CREATE TABLE backup AS SELECT * FROM t; ALTER TABLE t DETACH PARTITION t1; INSERT INTO t1 VALUES (2, 'c'); "
        "INSERT INTO other VALUES (1)");
    CHECK_CONTAINS(link.expect(0), "public.backup is left out");
    CHECK_CONTAINS(link.expect(0, {"status"}), "public.t1 is left out");
    link.expect(0, {"refresh"});
    link.expect(0, {"verify", "--repair"});
    CHECK(names_in_target(link) == "other; t");
    CHECK(link.target("SELECT * FROM t, other") == "1001|***|1");

    link.configure(std::string("{source: backup}, ") + masked_and_rest, "", follow);
    link.expect(0);
    CHECK(link.target("SELECT count(*) FROM backup") == "2");
}

TEST_CASE("a protected table stays masked through a rename, and through a swap its old rows go nowhere") {
    Link link(three_rows);
    link.configure(masked_and_rest, "", follow);
    link.expect(0);
    link.source.query(
        "ALTER TABLE t RENAME TO t_old; ALTER TABLE t_old RENAME v TO w; INSERT INTO t_old VALUES (4, 'd')");
    link.expect(0);
    CHECK(link.target("SELECT count(*), max(w) FROM t_old") == "4|***");
    const std::string status = link.expect(0, {"status"});
    CHECK_CONTAINS(status, "t_old into t_old: ");
    CHECK_LACKS(status, "into t: ");
    link.source.query(
        "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'n'); INSERT INTO t_old VALUES (5, "
        "'e')");
    CHECK_CONTAINS(link.expect(0), "public.t_old is left out");
    CHECK(link.target("SELECT v FROM t UNION SELECT w FROM t_old") == "***");
}

TEST_CASE("a child of a protected table is left out from the first start") {
    Link link(std::string(three_rows) + "CREATE TABLE kid () INHERITS (t); INSERT INTO kid VALUES (9, 'k')");
    link.configure(masked_and_rest);
    CHECK_CONTAINS(link.expect(0), "public.kid is left out, since it inherits from the protected table public.t");
    CHECK(names_in_target(link) == "t");
}

TEST_CASE("a later table that could not be loaded later is a stop") {
    Link link(three_rows);
    link.configure(masked_and_rest, ", initial_refresh: false");
    link.expect(0);
    link.source.query("CREATE TABLE backup AS SELECT * FROM t");
    CHECK_CONTAINS(link.expect(8), "public.backup is left out");
}

TEST_CASE(
    "a new column of a protected table waits for the user's word, and a name that passes on takes no mask along") {
    Link link(three_rows);
    const auto configure = [&](const std::string& columns) {
        link.configure("{source: t, exits: [{stock: mask, params: {columns: [" + columns + "]}}]}", "", follow);
    };
    configure("v");
    link.expect(0);
    link.target("ALTER TABLE t ADD ssn text");
    link.source.query("ALTER TABLE t ADD ssn text; UPDATE t SET ssn = '123'");
    CHECK_CONTAINS(link.expect(12), "name it in the entry's mask");
    link.expect(12, {"migrate"});
    configure("v, ssn");
    link.expect(0, {"migrate"});
    CHECK(link.target("SELECT DISTINCT v, ssn FROM t") == "***|***");

    link.source.query("ALTER TABLE t RENAME v TO v_old; ALTER TABLE t ADD v text");
    CHECK_CONTAINS(link.expect(12, {"migrate"}), "name v_old in the entry's mask");
    configure("v, ssn, v_old");
    link.expect(0, {"migrate"});
    CHECK(link.target("SELECT DISTINCT v, v_old FROM t") == "NULL|***");
}

TEST_CASE("a reset forgets neither what was left out nor what was renamed") {
    Link link(std::string(three_rows) + "CREATE TABLE other (id int PRIMARY KEY); INSERT INTO other VALUES (1)");
    link.configure(masked_and_rest, "", follow);
    link.expect(0);
    link.source.query("CREATE TABLE backup AS SELECT * FROM t; ALTER TABLE t RENAME TO u");
    link.expect(0);
    link.source.query("INSERT INTO other VALUES (2)");
    for (int twice = 0; twice < 2; ++twice) link.expect(0, {"reset", "--drop-slot", "--yes"});
    link.expect(0, {"refresh"});
    CHECK_CONTAINS(link.expect(0), "public.u is left out");
    CHECK(names_in_target(link) == "other; u");
    CHECK(link.target("SELECT DISTINCT v FROM u") == "***");
    check_equal(link, "SELECT * FROM other ORDER BY id");
}

TEST_CASE("a configuration that would copy a protected value by another way is refused") {
    const std::string mask = "exits: [{stock: mask, params: {columns: [v]}}]";
    const std::pair<std::string, const char*> cases[] = {
        {"{source: tt, " + mask + "}, {source: '*'}", "tt matches no table"},
        {"{source: 't*', " + mask + "}, {source: '*', mapping: adaptive}", "would also copy it in clear"},
        {"{source: t, columns: {v: v, copy: v}, " + mask + "}", "also copied in clear to copy"}};
    Link link(three_rows);
    for (const auto& refused : cases) {
        link.configure(refused.first);
        CHECK_CONTAINS(link.expect(8), refused.second);
    }
    link.configure("{source: 't*', " + mask + "}, {source: '*', target: bare, clear: ['*']}");
    link.expect(0);
    CHECK(link.target("SELECT t.v, bare.v FROM t JOIN bare USING (id) WHERE id = 1") == "***|a");
}

TEST_CASE("a daemon does not write under its old rules what another command has since hidden") {
    for (const char* entry : {"{source: t, exits: [{stock: mask, params: {columns: [v, ssn]}}]}",
                              "{source: t, exclude: [ssn], exits: [{stock: mask, params: {columns: [v]}}]}"}) {
        Link link(three_rows);
        link.configure(masked_and_rest, "", follow);
        link.expect(0);
        const auto daemon = link.start({"daemon"});
        link.source.query("INSERT INTO t VALUES (4, 'd')");
        REQUIRE(link.reaches("SELECT count(*) FROM t", "4"));
        link.source.query("ALTER TABLE t ADD ssn text");
        REQUIRE(logs(*daemon, "that is new"));
        link.configure(entry, "", follow);
        link.expect(0, {"migrate"});
        link.source.query("INSERT INTO t VALUES (5, 'e', 'SECRET')");
        CHECK(logs(*daemon, "a newer rule for ssn"));
        daemon->signal(SIGTERM);
        daemon->wait();
        link.expect(0);
        CHECK(link.target("SELECT count(*) FROM t") == "5");
        CHECK_LACKS(link.target("SELECT * FROM t"), "SECRET");
    }
}

TEST_CASE("the refresh that a changed mask asks for works on a renamed table") {
    Link link(three_rows);
    link.configure(masked_and_rest, "", follow);
    link.expect(0);
    link.source.query("ALTER TABLE t RENAME TO u");
    link.expect(0);
    link.configure("{source: t, exits: [{stock: mask, params: {columns: {v: 'null'}}}]}", "", follow);
    link.expect(0, printed_command(link.expect(8)));
    CHECK(link.target("SELECT count(*), count(v) FROM u") == "3|0");
}
