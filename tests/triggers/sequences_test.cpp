#include <csignal>

#include "replica.hpp"

TEST_CASE("a run leaves sequences past the rows, and moves none back") {
    Replica replica;
    replica.both(
        "CREATE TABLE a (id serial PRIMARY KEY); CREATE TABLE \"B\" (\"Id\" int GENERATED ALWAYS AS IDENTITY PRIMARY "
        "KEY);"
        "CREATE TABLE ahead (id serial PRIMARY KEY); CREATE TABLE empty (id serial PRIMARY KEY);"
        "CREATE SEQUENCE down INCREMENT -2; CREATE TABLE falls (id int PRIMARY KEY DEFAULT nextval('down'))");
    replica.source.query(
        "INSERT INTO a VALUES (7); INSERT INTO \"B\" DEFAULT VALUES; INSERT INTO ahead VALUES (3);"
        "INSERT INTO falls VALUES (-6), (4)");
    replica.target("SELECT setval('ahead_id_seq', 50)");
    replica.expect(0);
    CHECK(replica.target("SELECT nextval('a_id_seq'), nextval('\"B_Id_seq\"'), nextval('ahead_id_seq'), "
                         "nextval('empty_id_seq'), nextval('down')") == "8|2|51|1|-7");
}

TEST_CASE("a sequence behind a domain's default is moved") {
    Replica replica;
    replica.both(
        "CREATE SEQUENCE s; CREATE DOMAIN auto AS int DEFAULT nextval('s'); CREATE DOMAIN based AS auto;"
        "CREATE TABLE a (id auto PRIMARY KEY, n auto DEFAULT 0); CREATE TABLE b (id based PRIMARY KEY)");
    replica.source.query("INSERT INTO a VALUES (7, 100)");
    replica.expect(0);
    CHECK(replica.target("SELECT nextval('s')") == "8");
    replica.source.query("INSERT INTO b VALUES (20)");
    replica.expect(0);
    CHECK(replica.target("SELECT nextval('s')") == "21");
}

TEST_CASE("a daemon advances sequences as it stops") {
    Replica replica;
    replica.both("CREATE TABLE a (id serial PRIMARY KEY)");
    replica.source.query("INSERT INTO a VALUES (7)");
    const auto daemon = replica.start("daemon CONFIG");
    REQUIRE(harness::eventually([&] { return replica.target("SELECT id FROM a") == "7"; }));
    daemon->signal(SIGTERM);
    CHECK_STATUS(daemon->wait(), 0);
    CHECK(replica.target("INSERT INTO a DEFAULT VALUES RETURNING id") == "8");
}

TEST_CASE("a missing right on a sequence is named with its GRANT") {
    Replica replica;
    replica.both("CREATE TABLE a (id serial PRIMARY KEY)");
    replica.target("GRANT ALL ON a TO " + replica.become_plain_user());
    replica.source.query("INSERT INTO a VALUES (7)");
    CHECK_CONTAINS(replica.expect(0, "check"), "GRANT SELECT, UPDATE ON SEQUENCE a_id_seq");
    replica.follow_advice(replica.expect(12));
    replica.expect(0);
    CHECK(replica.target("SELECT nextval('a_id_seq')") == "8");
}

#ifdef ROWHOOK_WITH_MARIADB
TEST_CASE("MariaDB's sequences and counters are past the rows") {
    Replica replica(&servers::shared_mariadb());
    replica.source.query("CREATE TABLE a (id int PRIMARY KEY, n int); INSERT INTO a VALUES (1, 7)");
    // MySQL has no sequences.
    replica.target(
        servers::uses_mysql()
            ? "CREATE TABLE a (id int PRIMARY KEY AUTO_INCREMENT, n int DEFAULT 8)"
            : "CREATE SEQUENCE s; CREATE TABLE a (id int PRIMARY KEY AUTO_INCREMENT, n int DEFAULT nextval(s))");
    replica.expect(0);
    replica.source.query("UPDATE a SET id = 20");
    replica.expect(0);
    CHECK(replica.target("INSERT INTO a VALUES (); SELECT id, n FROM a WHERE id <> 20") == "21|8");
}
#endif
