// What only MySQL has. All tests of MariaDB also run on it, under tools/test-peers.

#ifdef ROWHOOK_WITH_MARIADB

#include <fmt/core.h>

#include <cmath>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "bench.hpp"
#include "ports/alteration.hpp"
#include "targets/sql/dialect.hpp"

namespace {

const doctest::skip needs_mysql(!servers::uses_mysql());

rh::TargetConfig config_for(const servers::Database& database, const std::string& login) {
    return rh::target_from_url("mysql://" + login + database.url.substr(database.url.rfind('@')), "here");
}

std::unique_ptr<rh::Target> open(const rh::TargetConfig& config) {
    return rh::open_target(config, rh::Access::ReadWrite);
}

}  // namespace

TEST_CASE("the server decides the dialect, whatever the URL's scheme") {
    const Bench b(TargetKind::Mariadb);
    const rh::TargetConfig config = config_for(b.database, fmt::format("tester:{}", servers::Server::password));
    CHECK(config.driver->name == "mysql");
    CHECK(config.type == "mariadb");
    const std::string server = servers::uses_mysql() ? "MySQL" : "MariaDB";
    CHECK(std::string(open(config)->dialect().name()) == server);
    CHECK(std::string(b.target->dialect().name()) == server);
}

TEST_CASE("MySQL's JSON is refused just where it would change a number" * needs_mysql) {
    Bench b(TargetKind::Mariadb);
    b.sql("CREATE TABLE t (id int, doc json)");
    const auto table = b.target->open_table(table_of("t", {"id int", "doc text"}));
    b.target->begin();
    for (const char* wrong : {"[0.9999999999999999]", "{\"a\": 18446744073709551616}", "1e-400", "1e400", "{"}) {
        CAPTURE(wrong);
        const rh::Failure failure = b.refusal([&] { table->insert(Values{null, text(wrong)}); });
        CHECK(failure.code == "RHDATA");
        CHECK_CONTAINS(failure.cause, "doc");
    }
    table->insert(Values{null, text(R"({"b":1.50,"a":[18446744073709551615,"0.9999999999999999","é"]})")});
    table->insert(Values{null, text("1.0")});
    CHECK(table->remove(Values{absent, text("1")}, Reach::AnyOne) == 0);
    CHECK(table->remove(Values{absent, text("1.0")}, Reach::AnyOne) == 1);
    CHECK(b.select("SELECT doc FROM t") == R"({"a": [18446744073709551615, "0.9999999999999999", "é"], "b": 1.5})");

    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    int refused = 0;
    for (int id = 0; id < 1000; ++id) {
        const double number = std::ldexp(static_cast<double>(random() >> 11), id % 200 - 150);
        const std::string digits = id % 3 == 0 ? fmt::format("{:.6e}", number) : fmt::format("{}", number);
        CAPTURE(digits);
        const bool survives = std::stod(b.select("SELECT CAST(? AS JSON)", {text(digits)})) == std::stod(digits);
        if (survives) {
            CHECK_NOTHROW(table->insert(Values{null, text(digits)}));
        } else {
            CHECK(failure_of([&] { table->insert(Values{null, text(digits)}); }).code == "RHDATA");
            ++refused;
        }
    }
    CHECK(refused > 0);
}

TEST_CASE("a user from whom MySQL hides triggers is told what to grant" * needs_mysql) {
    const Bench b(TargetKind::Mariadb);
    b.sql(
        "CREATE TABLE t (id int PRIMARY KEY); CREATE USER blind IDENTIFIED BY 'word';"
        "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE ON * TO blind");
    rh::TargetConfig config = config_for(b.database, "blind:word");
    const rh::Failure failure = failure_of([&] { open(config)->survey({}); });
    CHECK(failure.fault == Fault::Usage);
    CHECK_CONTAINS(failure.advice, "GRANT TRIGGER ON `" + b.database.name + "`.* TO 'blind'@'%';");
    CHECK(open(config)->describe("t").value().has_triggers);
    config.triggers = rh::Triggers::Fire;
    CHECK(open(config)->survey({}).empty());

    config.triggers = rh::Triggers::Auto;
    b.sql(
        "CREATE ROLE seeing; GRANT TRIGGER ON `te_t%`.* TO seeing; GRANT seeing TO blind;"
        "SET DEFAULT ROLE seeing TO blind");
    CHECK(open(config)->survey({}).empty());
    CHECK_FALSE(open(config)->describe("t").value().has_triggers);
}

TEST_CASE("MySQL's own indexes and defaults are read and kept" * needs_mysql) {
    Bench b(TargetKind::Mariadb);
    b.sql(
        "CREATE TABLE t (a int, e varchar(5) DEFAULT '', n varchar(5) DEFAULT 'NULL' INVISIBLE COMMENT 'mine', "
        "x text DEFAULT ('\U0001F600'), UNIQUE ((a + 1)))");
    const rh::TableFacts facts = b.target->describe("t").value();
    CHECK(facts.defaulted == std::vector<std::string>{"e", "n", "x"});
    CHECK(facts.unique_keys.empty());
    CHECK(facts.has_other_uniqueness);
    b.target->widen_column("t", {"n", {rh::TypeKind::Text}});
    CHECK_CONTAINS(failure_of([&] {
                       b.target->alter({.kind = rh::Alteration::Kind::RequireValue, .table = "t", .column = {"x"}});
                   }).cause,
                   "does not show its definition exactly");
    CHECK(b.sql("INSERT INTO t VALUES (); SELECT *, concat(n, '!') FROM t") == "NULL||\U0001F600|NULL!");
    CHECK_CONTAINS(b.sql("SHOW CREATE TABLE t"), "COMMENT 'mine'");
}

TEST_CASE("MySQL is reached over TLS by a user that it has not seen before" * needs_mysql) {
    const auto server = servers::start_mariadb({"tls-version=TLSv1.3"});
    const servers::Database database = server->create_database();
    database.query("CREATE USER fresh IDENTIFIED BY 'word' REQUIRE SSL; GRANT ALL ON * TO fresh");
    rh::TargetConfig config = config_for(database, "fresh:word");
    CHECK(open(config)->table_names().empty());
    config.url += "?ssl-mode=required";
    CHECK(open(config)->table_names().empty());
}

#endif
