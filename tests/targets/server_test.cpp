#include <cmath>

#include "bench.hpp"

using namespace std::string_view_literals;

namespace {

struct Misfit {
    std::string declared;
    std::string type;
    Value value;
    std::string advice;
};

void check_misfits(Bench& b, const std::vector<Misfit>& misfits) {
    for (const Misfit& each : misfits) {
        CAPTURE(each.declared);
        b.sql("DROP TABLE IF EXISTS t; CREATE TABLE t (val " + each.declared + ")");
        const rh::Failure failure =
            failure_of([&] { b.target->open_table(table_of("t", {"val " + each.type}))->insert(Values{each.value}); });
        CHECK(failure.code == "RHDATA");
        CHECK_CONTAINS(failure.cause, "val");
        CHECK_CONTAINS(failure.advice, each.advice);
        CHECK(b.sql("SELECT count(*) FROM t") == "0");
    }
}

std::string replaced(std::string url, const std::string& part, const std::string& with) {
    return url.replace(url.rfind(part), part.size(), with);
}

}  // namespace

TEST_CASE("a server rounds and cuts nothing") {
    on_every_server([](Bench& b) {
        check_misfits(b, {{"DECIMAL(5,1)", "decimal(5,2)", text("1.25")},
                          {"INT", "decimal(5,2)", text("1.50")},
                          {"SMALLINT", "bigint", number(70000)},
                          {"VARCHAR(2)", "text", text("ab ")},
                          {"FLOAT4", "double", Value::real(0.1 + 0.2)},
                          {"TIME(0)", "time", text("01:02:03.5")},
                          {"TIME(6)", "time", text("01:02:03.1234567")},
                          {"DATE", "timestamp", text("2024-01-02 03:04:05")}});
    });
}

TEST_CASE("a wrong URL is a usage fault that hides the password") {
    on_every_server([](Bench& b) {
        const std::string& url = b.config.url;
        const std::string password = servers::Server::password;
        for (const std::string& wrong :
             {replaced(url, password, "s3cret-wrong"), replaced(url, b.database.name, "nowhere"), url + "?s3cret=1",
              replaced(url, password, "s3cret%zz"), replaced(url, password, "s3cret/x"),
              replaced(url, password, "x@s3cret"), url + "?sslmode=require"}) {
            CAPTURE(wrong);
            const rh::Failure failure =
                failure_of([&] { rh::open_target(rh::target_from_url(wrong, "here"), rh::Access::ReadWrite); });
            CHECK(failure.fault == Fault::Usage);
            CHECK_LACKS(describe(failure, true), "s3cret");
        }
    });
}

TEST_CASE("a server that goes down is a passing fault") {
    on_every_server([](Bench& b) {
        servers::Server& server = *b.database.server;
        const auto table = b.create(table_of("t", {"id int"}, {"id"}));
        b.target->begin();
        table->insert(Values{number(1)});
        b.target->savepoint();
        server.kill();
        const rh::Failure failures[] = {failure_of([&] { table->insert(Values{number(2)}); }),
                                        failure_of([&] { b.target->commit(); }), failure_of([&] { b.target->begin(); }),
                                        failure_of([&] { rh::open_target(b.config, rh::Access::ReadWrite); })};
        server.start();
        for (const rh::Failure& failure : failures) {
            CAPTURE(describe(failure));
            CHECK(failure.fault == Fault::Transient);
            CHECK(failure.code == "RHCONN");
        }
        CHECK(b.sql("SELECT count(*) FROM t") == "0");
    });
}

TEST_CASE("a dotted name is first a table of a schema") {
    on_every_server([](Bench& b) {
        b.sql("CREATE SCHEMA side");
        b.create(table_of("side.t", {"id int"}))->insert(Values{number(1)});
        CHECK(b.sql("SELECT * FROM side.t") == "1");
    });
}

#ifdef ROWHOOK_WITH_POSTGRES

TEST_CASE("PostgreSQL's own values and types") {
    Bench b(TargetKind::Postgres);
    check_misfits(b, {{"TEXT", "text", text("a\0b"sv), "nul_in_text: strip"},
                      {"DATE", "date", text("2021-05-00"), "zero_dates: null"}});
    b.sql("ALTER DATABASE " + b.database.name + " SET DateStyle = German; ALTER DATABASE " + b.database.name +
          " SET TimeZone = 'Asia/Tokyo'");
    b.target = rh::open_target(b.config, rh::Access::ReadWrite);
    b.target->begin();
    const auto table = b.create(table_of(
        "s", {"a timestamptz", "b date", "c double", "d integer[]", "e point", "f no such type", "g int, h int"}));
    const Values row{
        text("-infinity"), text("0044-03-15 BC"), Value::real(NAN), text("{1,2}"), text("(1,2)"), text("x"), null};
    table->insert(row);
    Values read(row.size());
    rh::Arena arena;
    CHECK(table->find(row, read, arena, rh::RowLock::Shared));
    CHECK(read == row);
    CHECK(b.select(
              "SELECT pg_typeof(d), pg_typeof(f), pg_typeof(g), '{\"a\":1}'::jsonb ?? 'a', $x$?;$x$, E'\\'?' FROM s") ==
          "integer[]|text|text|1|?;|'?");
    const rh::Failure failure = b.refusal([&] { b.select("SELECT CAST(? AS integer)", {text("private")}); });
    CHECK_LACKS(describe(failure), "private");
    CHECK_CONTAINS(failure.values, "private");

    failure_of([&] { b.select("SELECT 1 / 0"); });
    CHECK(failure_of([&] { b.target->commit(); }).fault == Fault::Fatal);
}

TEST_CASE("PostgreSQL's partitions, identities and triggers") {
    Bench b(TargetKind::Postgres);
    b.sql(
        "CREATE TABLE p (n int PRIMARY KEY) PARTITION BY LIST (n); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);"
        "CREATE TABLE p2 PARTITION OF p DEFAULT; INSERT INTO p VALUES (1), (2);"
        "CREATE TABLE i (k int PRIMARY KEY, id int GENERATED ALWAYS AS IDENTITY, n int);"
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN IF new.n = 8 THEN RAISE ''bad''; END IF; RETURN CASE WHEN new.n <> 7 THEN new END; END';"
        "CREATE TRIGGER f BEFORE INSERT OR UPDATE ON i FOR EACH ROW EXECUTE FUNCTION f()");
    const auto parted = b.open("p");
    const auto table = b.open("i");
    b.target->begin();
    CHECK(b.refusal([&] { parted->insert(Values{number(2)}); }).code == "RHDUP");
    CHECK(parted->remove(Values{number(1)}, Reach::AnyOne) == 1);
    table->insert(Values{number(1), number(50), number(0)});
    const Values key{number(1), absent, absent};
    CHECK(table->update(key, Values{number(1), number(50), number(1)}, Reach::Key) == 1);
    CHECK(table->update(key, Values{number(1), number(50), absent}, Reach::Key) == 1);
    CHECK_CONTAINS(b.refusal([&] {
                        table->update(key, Values{absent, number(51), number(2)}, Reach::Key);
                    }).cause,
                   "IDENTITY");
    for (const int n : {7, 8}) {
        CHECK(b.refusal([&] { table->insert(Values{number(2), absent, number(n)}); }).code == "RHREFUSE");
        CHECK(b.refusal([&] { table->update(key, Values{absent, absent, number(n)}, Reach::Key); }).code == "RHREFUSE");
    }
    b.target->commit();
    CHECK(b.sql("SELECT * FROM p; SELECT * FROM i") == "2; 1|50|1");
}

#endif
#ifdef ROWHOOK_WITH_MARIADB

TEST_CASE("MariaDB's own values and types") {
    Bench b(TargetKind::Mariadb);
    check_misfits(b, {{"DOUBLE", "double", Value::real(NAN)},
                      {"DECIMAL(9,2)", "decimal", text("NaN")},
                      {"DATETIME", "timestamp", text("-infinity")},
                      {"DATE", "date", text("0044-03-15 BC")},
                      {"DOUBLE(7,2)", "double", Value::real(1.005)},
                      {"BINARY(4)", "binary", Value::bytes("ab"), "VARBINARY"},
                      {"CHAR(4)", "text", text("ab "), "VARCHAR"},
                      {"YEAR", "int", number(24)},
                      {"ENUM('a')", "text", text("b")},
                      {"TEXT CHARSET latin1", "text", text("😀")}});
    b.sql(std::string("CREATE TABLE s (a TEXT, b DATETIME, c BIT(9), d BIGINT UNSIGNED, e TIMESTAMP(3) NULL, f ") +
          (servers::uses_mysql() ? "CHAR(36)" : "UUID") + ", g CHAR(3), h DECIMAL(4,1))");
    const auto table = b.open("s");
    const Values row{text("ab\0cd"sv),
                     text("0000-00-00 00:00:00"),
                     number(257),
                     text("18446744073709551615"),
                     text("2024-01-02 03:04:05.5+00:00"),
                     text("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
                     text("ab"),
                     null};
    b.target->begin();
    table->insert(row);
    Values read(row.size());
    rh::Arena arena;
    CHECK(table->find(row, read, arena, rh::RowLock::Shared));
    CHECK(read == row);
    CHECK(b.refusal([&] { b.select("UPDATE s SET h = 1.25"); }).code == "RHDATA");
    b.select("UPDATE s SET h = rh_add(?, 1)", {text("0.5")});
    CHECK(b.select("SELECT h, '\\'?' FROM s # ?") == "1.5|'?");
    const std::string large(17 << 20, 'x');
    CHECK(b.refusal([&] { b.select("UPDATE s SET a = ?", {text(large)}); }).code == "RHLIMIT");
}

TEST_CASE("MariaDB is sent no password where TLS is required and it has none") {
    Bench b(TargetKind::Mariadb);
    const std::string denials = "SHOW GLOBAL STATUS LIKE 'Access_denied_errors'";
    const std::string before = b.sql(denials);
    const std::string url = replaced(b.config.url, servers::Server::password, "wrong") + "?ssl-mode=required";
    CHECK_CONTAINS(failure_of([&] { rh::open_target(rh::target_from_url(url, "here"), rh::Access::ReadWrite); }).cause,
                   "offers no TLS");
    CHECK(b.sql(denials) == before);
}

TEST_CASE("MariaDB commits nothing behind the runtime's back") {
    Bench b(TargetKind::Mariadb);
    b.sql(
        "CREATE TABLE m (a INT) ENGINE=MyISAM; CREATE TABLE t (a INT); CREATE PROCEDURE ends() COMMIT;"
        "CREATE PROCEDURE lists() BEGIN SELECT 1; SELECT 2, 3; END");
    CHECK_CONTAINS(failure_of([&] { b.open("m"); }).advice, "ENGINE=InnoDB");
    b.target->begin();
    for (const char* wrong : {"CREATE TABLE u (a INT)", "TRUNCATE t", "/*!50000 COMMIT */", "LOCK TABLES t WRITE",
                              "SET @@autocommit = 0"}) {
        CHECK(b.refusal([&] { b.select(wrong); }).code == "RHSQL");
    }
    CHECK(b.select("CALL lists()") == "1");
    CHECK(b.select("CALL lists()") == "1");
    CHECK(failure_of([&] { b.select("CALL ends()"); }).fault == Fault::Fatal);
    CHECK(failure_of([&] { b.select("INSERT INTO t VALUES (1)"); }).fault == Fault::Fatal);
    CHECK(b.sql("SELECT count(*) FROM t") == "0");
}

#endif
