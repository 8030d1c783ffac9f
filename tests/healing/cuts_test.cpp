// A connection is cut at one step of a start, a load or a commit. The daemon must never stop, and the target must end
// up with each row once.

#include <csignal>

#include "proxied.hpp"
#include "servers/postgres.hpp"
#include "steps.hpp"

namespace {

/// Without a key, a row that came twice would be there twice.
constexpr const char* source_tables =
    "DROP TABLE IF EXISTS t, log; CREATE TABLE t (id int PRIMARY KEY, n int); CREATE TABLE log (n int); "
    "ALTER TABLE log REPLICA IDENTITY FULL; ALTER PUBLICATION pub ADD TABLE t, log; "
    "INSERT INTO t SELECT i, i FROM generate_series(1, 100) i; INSERT INTO log VALUES (1), (1)";
constexpr const char* source_changes =
    "UPDATE t SET n = n + 1; DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (101, 1000); INSERT INTO log VALUES (2)";
constexpr const char* sums = "SELECT count(*), sum(n), (SELECT sum(n) FROM log) FROM t";

class Sweep {
public:
    explicit Sweep(Side side)
        : side_(side),
          source_(servers::shared_postgres().create_database()),
          target_(server_of(side).create_database()),
          at_source_(source_.url) {
        at_source_.query("CREATE PUBLICATION pub");
        if (side == Side::PostgresTarget) at_target_.emplace(target_.url);
    }

    int trial(int step) {
        start_afresh();
        const harness::Project project;
        Proxy proxy(target_.server->port());
        proxy.cut_at(step);
        std::string keys = fmt::format(
            "tables: [{{source: '*'}}]\nsource: {{type: postgres, url: '{}', publication: pub, slot: sweep}}",
            side_ == Side::PostgresSource ? proxy.before(source_.url) : source_.url);
        if (side_ != Side::PostgresSource) {
            keys += fmt::format("\ntarget: {{type: {}, url: '{}'}}", at_target_ ? "postgres" : "mariadb",
                                proxy.before(target_.url));
        }
        project.configure(keys);
        const auto daemon = project.start("daemon CONFIG");
        const auto has_stopped = [&] {
            return !daemon->is_running() || harness::contains(daemon->err_so_far(), "rowhook: error");
        };
        const auto comes_to = [&](const std::string& expected) {
            return harness::eventually([&] { return sums_in(project) == expected || has_stopped(); }) && !has_stopped();
        };
        bool is_right = comes_to("100|5050|2");
        at_source_.query(source_changes);
        is_right = is_right && comes_to("100|6148|4");
        const int steps = proxy.steps();
        proxy.cut_at(0);
        daemon->signal(SIGTERM);
        const harness::Finished finished = daemon->wait();
        is_right = is_right && finished.status == 0 && sums_in(project) == "100|6148|4";
        CHECK_MESSAGE(is_right, sums_in(project), finished.err);
        return steps;
    }

private:
    void start_afresh() {
        REQUIRE(harness::eventually([&] {
            return at_source_.query("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'rowhook'") == "0";
        }));
        at_source_.query(
            "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = 'sweep'");
        at_source_.query(source_tables);
        if (at_target_)
            at_target_->query("SET client_min_messages = warning; DROP SCHEMA public CASCADE; CREATE SCHEMA public");
        if (side_ == Side::MariadbTarget)
            target_.query(fmt::format("DROP DATABASE {0}; CREATE DATABASE {0}", target_.name));
    }

    [[nodiscard]] std::string sums_in(const harness::Project& project) const {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        try {
            if (side_ == Side::PostgresSource) return project.exists("target.db") ? project.query(sums) : "";
            return at_target_ ? at_target_->query(sums) : target_.query(sums);
        } catch (const std::exception& error) {
            return error.what();
        }
    }

    const Side side_;
    const servers::Database source_;
    const servers::Database target_;
    const servers::PostgresSession at_source_;
    std::optional<servers::PostgresSession> at_target_;
};

}  // namespace

TEST_CASE("a cut at any step of a start, a load or a commit is healed") {
    on_each_side([](Side side) {
        Sweep sweep(side);
        cut_at_steps(8, [&](int step) { return sweep.trial(step); });
    });
}

TEST_CASE("a cut among the first queries is not taken for an old server") {
    Proxied site(Side::PostgresSource);
    CHECK_STATUS(site.rowhook("check CONFIG"), 0);
    cut_at_steps(8, [&](int step) {
        const int before = site.proxy.steps();
        site.proxy.cut_at(step == 0 ? 0 : before + step);
        const harness::Finished finished = site.rowhook("check CONFIG");
        CHECK_MESSAGE((finished.status == 0 || harness::contains(finished.out + finished.err, "RHCONN")), finished.out,
                      finished.err);
        CHECK_LACKS(finished.out + finished.err, "older than");
        return site.proxy.steps() - before;
    });
}

#ifdef ROWHOOK_WITH_MARIADB
TEST_CASE("a cut at each step of a login to MariaDB with TLS is tried again") {
    const harness::Scratch keys;
    CHECK_STATUS(harness::run({"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=tests",
                               "-keyout", keys.path("key.pem"), "-out", keys.path("cert.pem")}),
                 0);
    std::vector<std::string> settings{"ssl-cert=" + keys.path("cert.pem"), "ssl-key=" + keys.path("key.pem")};
    if (servers::uses_mysql()) settings.emplace_back("tls-version=TLSv1.2,TLSv1.3");
    const auto server = servers::start_mariadb(settings);
    Proxied site(Side::MariadbTarget, *server);
    site.set_up("", "", "?ssl-mode=required");
    // That covers the try that verifies, and the login itself.
    for (int step = 1; step <= 12; ++step) {
        CAPTURE(step);
        site.add_row();
        site.proxy.cut_at(site.proxy.steps() + step);
        CHECK_STATUS(site.run(), 0);
    }
    CHECK(site.database.query("SELECT count(*) FROM t") == "13");
}
#endif
