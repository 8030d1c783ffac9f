#pragma once

#include <fmt/core.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "daemon/project.hpp"
#include "proxy.hpp"
#include "servers/servers.hpp"

enum class Side { PostgresSource, PostgresTarget, MariadbTarget };

inline void on_targets(const std::function<void(Side)>& test) {
    SUBCASE("a PostgreSQL target") {
        test(Side::PostgresTarget);
    }
#ifdef ROWHOOK_WITH_MARIADB
    SUBCASE("a MariaDB target") {
        test(Side::MariadbTarget);
    }
#endif
}

inline void on_each_side(const std::function<void(Side)>& test) {
    SUBCASE("a PostgreSQL source") {
        test(Side::PostgresSource);
    }
    on_targets(test);
}

inline servers::Server& server_of([[maybe_unused]] Side side) {
#ifdef ROWHOOK_WITH_MARIADB
    if (side == Side::MariadbTarget) return servers::shared_mariadb();
#endif
    return servers::shared_postgres();
}

inline double seconds_for(const std::function<void()>& work) {
    const auto began = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

/// A daemon with a server on one side, behind a proxy and with a user of its own, and a file on the other.
struct Proxied : DaemonProject {
    explicit Proxied(Side its_side) : Proxied(its_side, server_of(its_side)) {}
    Proxied(Side its_side, servers::Server& server)
        : side(its_side), database(server.create_database()), user("user_" + database.name), proxy(server.port()) {
        if (side == Side::MariadbTarget) {
            database.query(fmt::format("CREATE USER {0} IDENTIFIED BY '{1}'; GRANT ALL ON {2}.* TO {0}", user,
                                       servers::Server::password, database.name));
        } else {
            database.query(
                fmt::format("CREATE ROLE {} LOGIN SUPERUSER PASSWORD '{}'", user, servers::Server::password));
        }
        if (side == Side::PostgresSource) {
            database.query(
                "CREATE TABLE t (id bigint PRIMARY KEY, note text); CREATE PUBLICATION pub FOR TABLE t; "
                "INSERT INTO t VALUES (1)");
        }
        set_up();
    }
    Proxied(const Proxied&) = delete;
    Proxied& operator=(const Proxied&) = delete;
    ~Proxied() {
        daemon.reset();
        if (side != Side::PostgresSource) return;
        proxy.switch_to(database.server->port());
        try {
            database.query("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE NOT active");
        } catch (const std::exception&) {
            // The server goes with its slots soon enough.
        }
    }

    /// `server_keys` have a comma before each, and `keys` are further lines of the subscription.
    void set_up(const std::string& server_keys = "", const std::string& keys = "",
                const std::string& options = "") const {
        std::string address = proxy.before(database.url) + options;
        address.replace(address.find(servers::Server::user), std::string_view(servers::Server::user).size(), user);
        const std::string server =
            side == Side::PostgresSource
                ? fmt::format("source: {{type: postgres, publication: pub, slot: {}", database.name)
                : fmt::format("target: {{type: {}", side == Side::MariadbTarget ? "mariadb" : "postgres");
        configure(fmt::format("{}\n{}, url: '{}'{}}}\n{}", tables(), server, address, server_keys, keys));
    }

    void add_row() {
        ++rows;
        if (side == Side::PostgresSource) {
            database.query(fmt::format("INSERT INTO t VALUES ({})", rows));
        } else {
            more_changes(row(rows));
        }
    }

    [[nodiscard]] bool is_level() const {
        const std::string sql = "SELECT count(*) FROM t";
        const bool has_all = harness::eventually([&] {
            try {
                return (side == Side::PostgresSource ? query(sql) : database.query(sql)) == std::to_string(rows) ||
                       !daemon->is_running();
            } catch (const std::exception&) {
                return !daemon->is_running();
            }
        });
        if (!has_all || !daemon->is_running()) MESSAGE(daemon->err_so_far());
        return has_all && daemon->is_running();
    }

    void launch_until_level() {
        launch();
        REQUIRE(is_level());
        REQUIRE(shows(R"(lag_seconds{subscription="shop"} 0)"));
    }

    /// It has healed by itself, with no stop on the way.
    void require_healed() const {
        CHECK(is_level());
        CHECK(is_in_state("streaming"));
        CHECK(ask("/healthz").status == 200);
        CHECK_LACKS(stop().err, "error: subscription");
    }

    const Side side;
    const servers::Database database;
    const std::string user;
    Proxy proxy;
    int rows = 1;
};
