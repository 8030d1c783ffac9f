#include <fmt/core.h>

#include <csignal>

#include "replica.hpp"

namespace {

constexpr const char* plain_table = "CREATE TABLE t (id int PRIMARY KEY, n int);";

std::string logged_table() {
    return plain_table + logging_trigger("copied", "t", "log");
}

}  // namespace

TEST_CASE("triggers and rules that both sides have act once") {
    Replica replica;
    replica.both(
        "CREATE TABLE t (id int PRIMARY KEY, at timestamptz) PARTITION BY HASH (id);"
        "CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
        "CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);"
        "CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.at = now(); RETURN NEW; END';"
        "CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON t1 FOR EACH ROW EXECUTE FUNCTION stamp();" +
        logging_trigger("copied", "t", "log") +
        "CREATE RULE gone AS ON DELETE TO t DO ALSO INSERT INTO log VALUES (0)");
    replica.target("ALTER TRIGGER stamp ON t1 RENAME TO renamed");
    replica.source.query("INSERT INTO t SELECT generate_series(1, 100)");
    replica.expect(0);
    replica.source.query(
        "INSERT INTO t SELECT generate_series(101, 300); UPDATE t SET id = id + 1000 WHERE id % 7 = 0;"
        "DELETE FROM t WHERE id = 1");
    replica.expect(0);
    replica.check_equal("SELECT * FROM t ORDER BY id");
    replica.check_equal("SELECT * FROM log ORDER BY id");

    replica.set("{source: '*'}", ", triggers: fire");
    replica.source.query("INSERT INTO t VALUES (-1)");
    replica.expect(0);
    CHECK(replica.target("SELECT count(*) FROM log WHERE id = -1") == "2");
}

TEST_CASE("a trigger of the target's own beside a copied one is refused until it is kept") {
    Replica replica;
    replica.both(logged_table());
    replica.target(logging_trigger("own", "t", "seen") + logging_trigger("further", "seen", "seen_again"));
    replica.source.query("INSERT INTO t VALUES (1)");
    CHECK_CONTAINS(replica.expect(8, "check"), "ENABLE ALWAYS TRIGGER own");
    replica.follow_advice(replica.expect(8));
    CHECK(replica.source.query("SELECT count(*) FROM pg_replication_slots WHERE database = current_database()") == "0");
    CHECK(replica.target("SELECT count(*) FROM pg_class WHERE relname LIKE 'rowhook%'") == "0");
    replica.expect(0);
    CHECK(replica.target("SELECT * FROM log, seen, seen_again") == "1|1|1");
}

TEST_CASE("triggers of the target's own act on other tables, also on those that exits write") {
    Replica replica;
    replica.both(logged_table() + "CREATE TABLE u (id int PRIMARY KEY); CREATE TABLE v (id int PRIMARY KEY);");
    replica.target("CREATE TABLE ledger (id int);" + logging_trigger("own", "ledger", "seen") +
                   logging_trigger("on_u", "u", "seen_u") + logging_trigger("on_v", "v", "seen_v") +
                   "ALTER TABLE v ENABLE REPLICA TRIGGER on_v");
    replica.set(fmt::format("{{source: t, exits: [{{library: '{}'}}]}}, {{source: '*'}}",
                            harness::exit_library("triggers_ledger")));
    replica.expect(0);
    for (const char* range : {"1..3", "101..400"}) {
        replica.source.query(
            fmt::format("DO 'BEGIN FOR i IN {} LOOP INSERT INTO t VALUES (i); INSERT INTO u VALUES (i); "
                        "INSERT INTO v VALUES (i); END LOOP; END'",
                        range));
        replica.expect(0);
    }
    CHECK(replica.target("SELECT count(*) FROM seen") == "306");
    for (const std::string table : {"log", "seen_u", "seen_v"})
        CHECK(replica.target("SELECT count(*) FROM " + table) == "303");
}

TEST_CASE("a copied trigger that is always enabled is refused") {
    Replica replica;
    replica.both(logged_table() + "ALTER TABLE t ENABLE ALWAYS TRIGGER copied");
    replica.source.query("INSERT INTO t VALUES (1)");
    const std::string printed = replica.expect(8);
    CHECK_CONTAINS(printed, "enabled ALWAYS");
    replica.follow_advice(printed);
    replica.expect(0);
    replica.check_equal("SELECT * FROM log");
}

TEST_CASE("a daemon notices a trigger that a migration adds to both sides") {
    Replica replica;
    replica.both(
        std::string(plain_table) +
        "CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n = NEW.n + 1; RETURN NEW; END'");
    const auto daemon = replica.start("daemon CONFIG");
    int id = 0;
    const auto next_row = [&] {
        const std::string query = fmt::format("SELECT n FROM t WHERE id = {}", ++id);
        replica.source.query(fmt::format("INSERT INTO t VALUES ({}, 0)", id));
        REQUIRE(harness::eventually([&] { return !replica.target(query).empty(); }));
        return replica.target(query);
    };
    next_row();
    const std::string trigger = "CREATE TRIGGER bump BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION bump()";
    replica.target(trigger);
    SUBCASE("at once") {}
    SUBCASE("after it has acted as the target's own") {
        CHECK(harness::eventually([&] { return next_row() == "1"; }));
    }
    replica.source.query(trigger);
    CHECK(next_row() == "1");
    daemon->signal(SIGTERM);
    const harness::Finished finished = daemon->wait();
    CHECK_STATUS(finished, 0);
    CHECK_CONTAINS(finished.err, "the trigger bump on public.t is switched off from now on");
}

TEST_CASE("a trigger whose function has another body acts only once the user says that it is the target's own") {
    Replica replica;
    const auto trigger = [](const std::string& name, const std::string& body) {
        return fmt::format(
            "CREATE TABLE {0} (id int PRIMARY KEY, n int);"
            "CREATE FUNCTION {0}() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {1}; RETURN NEW; END';"
            "CREATE TRIGGER {0} BEFORE INSERT ON {0} FOR EACH ROW EXECUTE FUNCTION {0}();",
            name, body);
    };
    replica.source.query(trigger("a", "NEW.n = NEW.n + 1") + trigger("b", "NEW.n = NEW.n + 1") +
                         "INSERT INTO a VALUES (1, 0); INSERT INTO b VALUES (1, 0)");
    replica.target(trigger("a", "NEW.n = NEW.n + 10") + trigger("b", "\n NEW.n=NEW.n+1"));
    const std::string printed = replica.expect(8);
    CHECK_CONTAINS(printed, "has another body there");
    replica.follow_advice(printed);
    replica.expect(0);
    CHECK(replica.target("SELECT a.n, b.n FROM a, b") == "11|1");
}

TEST_CASE("a trigger on one partition is no copy of that on another") {
    Replica replica;
    const auto trigger = [](const std::string& table) {
        return fmt::format("CREATE TRIGGER bump BEFORE INSERT ON {} FOR EACH ROW EXECUTE FUNCTION bump();", table);
    };
    replica.both(
        "CREATE TABLE a (id int PRIMARY KEY, n int) PARTITION BY LIST (id);"
        "CREATE TABLE a1 PARTITION OF a FOR VALUES IN (1); CREATE TABLE a2 PARTITION OF a FOR VALUES IN (2);"
        "CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n = NEW.n + 1; RETURN NEW; END'");
    replica.source.query(trigger("a1") + "INSERT INTO a VALUES (1, 0), (2, 0)");
    replica.target(trigger("a"));
    CHECK_CONTAINS(replica.expect(8), "only some partitions");
    replica.target("DROP TRIGGER bump ON a;" + trigger("a1") + trigger("a2"));
    const std::string printed = replica.expect(8);
    CHECK_CONTAINS(printed, "only the target has the trigger bump on public.a2");
    replica.follow_advice(printed);
    replica.expect(0);
    CHECK(replica.target("SELECT n FROM a") == "1; 1");
}

TEST_CASE("a table that only a quiet trigger would write is named") {
    Replica replica;
    replica.both(logged_table());
    CHECK(!harness::contains(replica.expect(0, "check"), "will not follow"));
    replica.set("{source: t}");
    for (const char* command : {"check", "run"}) CHECK_CONTAINS(replica.expect(0, command), "log will not follow");
}

TEST_CASE("SQLite skips a translated trigger") {
    Replica replica(nullptr);
    replica.source.query(logged_table() + "INSERT INTO t VALUES (1)");
    replica.target(std::string(plain_table) +
                   "CREATE TABLE log (id int); CREATE TABLE ledger (id int); CREATE TABLE seen (id int);"
                   "CREATE TRIGGER copied AFTER INSERT ON t BEGIN INSERT INTO log VALUES (NEW.id); END;"
                   "CREATE TRIGGER own AFTER INSERT ON ledger BEGIN INSERT INTO seen VALUES (NEW.id); END");
    replica.set(fmt::format("{{source: t, exits: [{{library: '{}'}}]}}, {{source: log}}",
                            harness::exit_library("triggers_ledger")));
    replica.expect(0);
    replica.source.query("INSERT INTO t VALUES (2)");
    replica.expect(0);
    CHECK(replica.target("SELECT id FROM log ORDER BY id") == "1; 2");
    CHECK(replica.target("SELECT id FROM seen ORDER BY id") == "-2; -1; 1; 2");
}

#ifdef ROWHOOK_WITH_MARIADB
TEST_CASE("MariaDB cannot skip a translated trigger, and is refused") {
    Replica replica(&servers::shared_mariadb());
    replica.source.query(logged_table());
    replica.target(std::string(plain_table) + "CREATE TRIGGER copied BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 1");
    CHECK_CONTAINS(replica.expect(8), "drop it from the target");
    replica.set("{source: '*'}", ", triggers: fire");
    replica.expect(0);
}
#endif

TEST_CASE("changes from a hidden catalog of the same kind need the user's choice") {
    Replica replica;
    replica.target(logged_table());
    replica.changes(harness::inserted("t", R"({"id":1,"n":0})"));
    for (const char* tables : {"{source: t}", "{source: '*'}"}) {
        replica.set_file(tables);
        CHECK_CONTAINS(replica.expect(8, "check"), "`triggers: skip`");
        const harness::Finished stopped = replica.run();
        CHECK(stopped.status >= 8);
        CHECK_CONTAINS(stopped.err, "cannot see its catalog");
    }
    replica.set_file("{source: '*'}", ", triggers: skip");
    replica.expect(0);
    replica.more_changes(harness::inserted("t", R"({"id":2,"n":0})"));
    replica.set_file("{source: '*'}", ", triggers: fire");
    replica.expect(0);
    CHECK(replica.target("SELECT t.id, log.id FROM t, log ORDER BY 1") == "1|2; 2|2");
}

TEST_CASE("`triggers: skip` streams cascades from a hidden catalog") {
    on_every_target([](Replica& replica) {
        replica.target(family());
        replica.changes(harness::inserted("child", R"({"id":1,"up":1})") +
                        harness::inserted("parent", R"({"id":1,"n":0})") + harness::deleted("parent", R"({"id":1})") +
                        harness::deleted("child", R"({"id":1})"));
        replica.set_file("{source: '*'}", ", triggers: skip");
        replica.expect(0);
    });
}

TEST_CASE("Pagila goes into its own dump") {
    const auto schema = harness::public_data("pagila/pagila-schema.sql");
    if (!schema) return;
    Replica replica;
    const auto run_shell = [](const std::string& script, const std::string& file, const std::string& url) {
        CHECK_STATUS(
            harness::run(
                {"sh", "-c", script + R"( "$0" | grep -v 'OWNER TO' | psql -q -v ON_ERROR_STOP=1 "$1")", file, url}),
            0);
    };
    run_shell("cat", *schema, replica.source.url);
    run_shell("cat", *schema, replica.server_target.url);
    run_shell("gzip -dc", *harness::public_data("pagila/pagila-data.sql.gz"), replica.source.url);
    replica.expect(0);
    replica.source.query(
        "UPDATE film SET title = lower(title) WHERE film_id < 20; UPDATE actor SET actor_id = 999 WHERE actor_id = 1;"
        "UPDATE country SET country_id = country_id + 500; DELETE FROM payment WHERE customer_id = 1");
    replica.expect(0);
    replica.expect(0, "verify");
    CHECK(replica.target("SELECT nextval('actor_actor_id_seq')") == "1000");
    CHECK(replica.target("SELECT nextval('payment_payment_id_seq') > max(payment_id) FROM payment") == "1");
}

TEST_CASE(
    "a trigger and a cascade that the source drops stay switched off, until the user makes them the target's own") {
    Replica replica;
    replica.both(
        family() +
        "CREATE FUNCTION bump() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n = NEW.n + 1; RETURN NEW; END';"
        "CREATE TRIGGER bump BEFORE INSERT ON parent FOR EACH ROW EXECUTE FUNCTION bump()");
    replica.source.query("INSERT INTO parent VALUES (1, 0); INSERT INTO child VALUES (1, 1)");
    replica.expect(0);
    replica.source.query(
        "INSERT INTO parent VALUES (2, 0); DROP TRIGGER bump ON parent; INSERT INTO parent VALUES (3, 0);"
        "ALTER TABLE child DROP CONSTRAINT child_up_fkey; DELETE FROM parent WHERE id = 1; INSERT INTO child VALUES "
        "(2, 9)");
    const std::string printed = replica.expect(0);
    CHECK_CONTAINS(printed, "the source no longer has the cascade");
    replica.check_equal("SELECT * FROM parent ORDER BY id");
    replica.check_equal("SELECT * FROM child ORDER BY id");

    replica.follow_advice(printed);
    replica.target("ALTER TABLE child DROP CONSTRAINT child_up_fkey");
    replica.source.query("INSERT INTO parent VALUES (4, 0)");
    CHECK_LACKS(replica.expect(0), "no longer has");
    CHECK(replica.target("SELECT n FROM parent WHERE id = 4") == "1");
    CHECK(replica.target("SELECT count(*) FROM rowhook_state WHERE name LIKE 'copy:%'") == "0");
}
