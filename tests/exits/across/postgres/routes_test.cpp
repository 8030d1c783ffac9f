#include <string>

#include "migrations/migrated.hpp"

namespace {

constexpr const char* regions =
    "CREATE TABLE t (id int PRIMARY KEY, region text, v varchar(1)); INSERT INTO t VALUES (1, NULL, 'a'), (2, 'eu', "
    "'b')";

std::string routing_entry() {
    return "{source: public.t, routes: [t_eu], exits: [{library: '" + harness::exit_library("exit_across") +
           "', params: {does: route}, protects: false}]}";
}

}  // namespace

TEST_CASE("a route follows the migrations of its source") {
    Link link(regions);
    link.configure(routing_entry(), "", follow);
    link.expect(0);
    link.source.query(
        "ALTER TABLE t RENAME v TO w; ALTER TABLE t ALTER w TYPE varchar(5); ALTER TABLE t ADD n int; INSERT INTO t "
        "VALUES (3, 'eu', 'ccccc', 7)");
    link.expect(0);
    CHECK(link.target("SELECT id, w, n FROM t_eu ORDER BY id") == "2|b|NULL; 3|ccccc|7");

    link.source.query("ALTER TABLE t ADD d int DEFAULT 4");
    link.expect(0, {"migrate"});
    link.expect(0);
    CHECK(link.target("SELECT id, d FROM t UNION ALL SELECT id, d FROM t_eu ORDER BY 1") == "1|4; 2|4; 3|4");

    link.target("DROP TABLE t_eu");
    expect_stop(link, "has the route t_eu");
    CHECK(link.target("SELECT id FROM t_eu ORDER BY id") == "2; 3");
}

TEST_CASE("a first load does not clear the rows that a route already has") {
    Link link(regions);
    link.configure(routing_entry());
    link.target(
        "CREATE TABLE t_eu (id integer PRIMARY KEY, region text, v text); INSERT INTO t_eu VALUES (9, 'eu', 'z')");
    CHECK_CONTAINS(link.expect(8), "the route t_eu already has rows");
    CHECK(link.target("SELECT id FROM t_eu") == "9");
}
