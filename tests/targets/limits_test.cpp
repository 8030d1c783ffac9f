// What the databases and their libraries limit, and what a server's own settings could change.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "bench.hpp"

namespace {

/// An option of this process's connection to a port; -1 where it has none.
int tcp_option(int port, int option) {
    for (int descriptor = 3; descriptor < 1024; ++descriptor) {
        sockaddr_in peer{};
        socklen_t size = sizeof peer;
        if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) != 0) continue;
        if (peer.sin_family != AF_INET || ntohs(peer.sin_port) != port) continue;
        int value = 0;
        size = sizeof value;
        if (getsockopt(descriptor, IPPROTO_TCP, option, &value, &size) == 0) return value;
    }
    return -1;
}

std::string with_parameters(std::size_t count) {
    std::string sql = "SELECT 1 WHERE 1 IN (?";
    for (std::size_t at = 1; at < count; ++at) sql += ",?";
    return sql + ")";
}

}  // namespace

TEST_CASE("an idle connection sends keepalives, and a server that is slow to read is not given up") {
    on_every_server([](Bench& b) {
        const int port = b.database.server->port();
        CHECK(tcp_option(port, TCP_KEEPIDLE) == 30);
        CHECK(tcp_option(port, TCP_USER_TIMEOUT) == 0);
        if (b.kind == TargetKind::Postgres) CHECK(b.select("SHOW tcp_keepalives_idle") == "30");
    });
}

TEST_CASE("a statement with too many parameters is the exit's fault") {
    on_every_server([](Bench& b) {
        b.target->begin();
        const Values ones(65'536, number(1));
        CHECK(b.refusal([&] { b.select(with_parameters(ones.size()), ones); }).code == "RHSQL");
        CHECK(b.select(with_parameters(2), {number(0), number(1)}) == "1");
    });
}

TEST_CASE("a row of many columns is found without a key") {
    on_every_target([](Bench& b) {
        std::vector<std::string> columns;
        // InnoDB takes 1,017 columns.
        for (int at = 0; at < 1010; ++at) columns.push_back("c" + std::to_string(at) + " smallint");
        const auto table = b.create(table_of("t", columns));
        const Values row(columns.size(), number(1));
        Values other = row;
        other.back() = number(2);
        table->insert(other);
        table->insert(row);
        CHECK(table->remove(row, Reach::AnyOne) == 1);
        CHECK(b.sql("SELECT c1009 FROM t") == "2");
    });
}

#ifdef ROWHOOK_WITH_POSTGRES

TEST_CASE("PostgreSQL is sent no message that would end the connection") {
    Bench b(TargetKind::Postgres);
    const std::string large(1 << 20, 'x');
    const Values parameters(512, Value::bytes(large));
    b.target->begin();
    CHECK(b.refusal([&] { b.select(with_parameters(parameters.size()), parameters); }).code == "RHLIMIT");
    CHECK(b.select("SELECT 1") == "1");
}

TEST_CASE("PostgreSQL's settings change no value") {
    Bench b(TargetKind::Postgres);
    b.sql("ALTER DATABASE " + b.database.name + " SET array_nulls = off; CREATE TABLE t (val text[])");
    b.target = rh::open_target(b.config, rh::Access::ReadWrite);
    b.open("t")->insert(Values{text("{NULL}")});
    CHECK(b.sql("SELECT val[1] IS NULL FROM t") == "1");
}

TEST_CASE("any error of a PostgreSQL trigger over one row refuses that row") {
    Bench b(TargetKind::Postgres);
    b.sql(
        "CREATE TABLE t (id int); CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
        "CASE NEW.id WHEN 1 THEN NEW.id := (SELECT generate_series(1, 2)); WHEN 2 THEN NULL; END CASE; END $$; "
        "CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()");
    const auto table = b.open("t");
    b.target->begin();
    for (const int id : {1, 2, 3}) CHECK(b.refusal([&] { table->insert(Values{number(id)}); }).code == "RHREFUSE");
    CHECK(b.refusal([&] { b.select("SELECT (SELECT generate_series(1, 2))"); }).code == "RHSQL");
}

#endif
#ifdef ROWHOOK_WITH_MARIADB

TEST_CASE("any error of a MariaDB trigger over one row refuses that row") {
    Bench b(TargetKind::Mariadb);
    b.sql(
        "CREATE TABLE t (id int); CREATE TRIGGER f BEFORE INSERT ON t FOR EACH ROW CASE NEW.id "
        "WHEN 1 THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 30001, MESSAGE_TEXT = 'private'; "
        "WHEN 2 THEN SET NEW.id = (SELECT 1 UNION SELECT 2); END CASE");
    const auto table = b.open("t");
    b.target->begin();
    for (const int id : {1, 2, 3}) {
        const rh::Failure failure = b.refusal([&] { table->insert(Values{number(id)}); });
        CHECK(failure.code == "RHREFUSE");
        CHECK_LACKS(failure.cause, "private");
    }
}

TEST_CASE("MariaDB's settings change no value, hide no row and blame no change") {
    const auto server = servers::start_mariadb(
        {servers::uses_mysql() ? "init-connect=SET NAMES latin1" : "skip-character-set-client-handshake",
         "character-set-server=latin1", "collation-server=latin1_swedish_ci", "max_allowed_packet=1M"});
    const servers::Database database = server->create_database();
    database.query("SET GLOBAL sql_select_limit = 2");
    const auto open = [](const std::string& url) {
        return rh::open_target(rh::target_from_url(url, "here"), rh::Access::ReadWrite);
    };
    const auto target = open(database.url);
    const rh::Table table = table_of("t", {"a text", "b int", "c int"});
    target->create_table(table);
    target->open_table(table)->insert(Values{text("é"), null, null});
    CHECK(database.query("SELECT hex(a) FROM t") == "C3A9");

    const auto cursor = target->query("SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3");
    int rows = 0;
    while (cursor->next()) ++rows;
    CHECK(rows == 3);

    const auto fault_of = [&](const std::string& sql) {
        return failure_of([&] { target->execute(sql, {}, nullptr); });
    };
    CHECK(fault_of("SELECT '" + std::string(1 << 20, 'x') + "'").code == "RHLIMIT");

    database.query("CREATE USER few IDENTIFIED BY 'word' WITH MAX_USER_CONNECTIONS 1; GRANT ALL ON *.* TO few");
    const std::string url = "mariadb://few:word" + database.url.substr(database.url.rfind('@'));
    const auto only = open(url);
    CHECK(failure_of([&] { open(url); }).fault == Fault::Transient);

    database.query("SET GLOBAL max_prepared_stmt_count = 0");
    CHECK(fault_of("SELECT 4").fault == Fault::Fatal);
}

#endif
