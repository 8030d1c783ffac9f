#include "replica.hpp"

#include <fmt/core.h>

Replica::Replica(servers::Server* server)
    : source(servers::shared_postgres().create_database()), address("type: sqlite, path: target.db") {
    source.query("CREATE PUBLICATION pub FOR ALL TABLES");
    if (server != nullptr) {
        server_target = server->create_database();
        const std::string& url = server_target.url;
        address = fmt::format("type: {}, url: '{}'", url.substr(0, url.find(':')), url);
    }
    set();
}

Replica::~Replica() {
    try {
        source.query(
            "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots "
            "WHERE database = current_database() AND NOT active");
    } catch (const std::exception&) {
        // The server goes with its slots soon enough.
    }
}

void Replica::both(const std::string& sql) const {
    source.query(sql);
    target(sql);
}

std::string Replica::target(const std::string& sql) const {
    return server_target.server != nullptr ? server_target.query(sql) : query(sql);
}

void Replica::set(const std::string& tables, const std::string& target_keys, const std::string& source_keys) const {
    configure(
        fmt::format("source: {{type: postgres, url: '{}', publication: pub, slot: slot_{}{}}}\n"
                    "target: {{{}{}}}\ntables: [{}]",
                    source.url, source.name, source_keys, address, target_keys, tables));
}

void Replica::set_file(const std::string& tables, const std::string& target_keys) const {
    configure(fmt::format("target: {{{}{}}}\ntables: [{}]", address, target_keys, tables));
}

std::string Replica::become_plain_user() {
    const std::string user = "user_" + server_target.name;
    target(fmt::format("CREATE ROLE {0} LOGIN PASSWORD '{1}'; GRANT ALL ON SCHEMA public TO {0}", user,
                       servers::Server::password));
    const std::string_view former = servers::Server::user;
    address.replace(address.find(former), former.size(), user);
    set();
    return user;
}

std::string Replica::expect(int status, const std::string& command, const std::string& options) const {
    const harness::Finished finished = rowhook(command + " CONFIG " + options);
    std::string printed = finished.out + finished.err;
    REQUIRE_MESSAGE(finished.status == status, printed);
    return printed;
}

void Replica::follow_advice(const std::string& printed) const {
    const std::string opening = "run `";
    REQUIRE_MESSAGE(harness::contains(printed, opening), printed);
    for (std::size_t at = printed.find(opening); at != std::string::npos; at = printed.find(opening, at)) {
        at += opening.size();
        target(printed.substr(at, printed.find(";` on the target", at) - at));
    }
}

void on_every_target(const std::function<void(Replica&)>& body) {
    const auto with = [&](servers::Server* server) {
        Replica replica(server);
        body(replica);
    };
    SUBCASE("SQLite") {
        with(nullptr);
    }
    SUBCASE("PostgreSQL") {
        with(&servers::shared_postgres());
    }
#ifdef ROWHOOK_WITH_MARIADB
    SUBCASE("MariaDB") {
        with(&servers::shared_mariadb());
    }
#endif
}

std::string family(const std::string& actions) {
    return "CREATE TABLE parent (id int PRIMARY KEY, n int); CREATE TABLE child (id int PRIMARY KEY, up int, "
           "FOREIGN KEY (up) REFERENCES parent (id) " +
           actions + ");";
}

std::string logging_trigger(const std::string& name, const std::string& table, const std::string& log) {
    return fmt::format(
        "CREATE TABLE {2} (id int); ALTER TABLE {2} REPLICA IDENTITY FULL;"
        "CREATE FUNCTION {0}() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO {2} VALUES (NEW.id); "
        "RETURN NULL; END'; CREATE TRIGGER {0} AFTER INSERT ON {1} FOR EACH ROW EXECUTE FUNCTION {0}();",
        name, table, log);
}
