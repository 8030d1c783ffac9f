#include "link.hpp"

#include <csignal>
#include <cstdio>

#include "harness/sqlite.hpp"

Link::Link(const std::string& setup, servers::Server& server)
    : source(server.create_database()), url(source.url), slot("slot_" + source.name) {
    source.query(setup);
    if (!harness::contains(setup, "PUBLICATION")) source.query("CREATE PUBLICATION pub FOR ALL TABLES");
    configure("{source: '*'}");
}

Link::~Link() {
    try {
        source.query(
            "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database() "
            "AND NOT active");
    } catch (const std::exception&) {
        // The server goes with its slots soon enough.
    }
}

servers::Database& Link::into(servers::Server& server) {
    server_target = server.create_database();
    const std::string type = server_target.url.substr(0, server_target.url.find(':'));
    targets = "target: {type: " + type + ", url: '" + server_target.url + "'}";
    configure("{source: '*'}");
    return server_target;
}

void Link::configure(const std::string& tables, const std::string& source_keys, const std::string& keys) const {
    folder.write("link.yaml", "version: 1\nsubscriptions:\n  - {name: link, source: {type: postgres, url: '" + url +
                                  "', publication: pub, slot: " + slot + source_keys + "}, " + targets + ", tables: [" +
                                  tables + "]" + keys + "}\n");
}

std::unique_ptr<harness::Process> Link::start(std::vector<std::string> words) const {
    words.insert(words.begin() + (words.front() == "errors" ? 2 : 1), "link.yaml");
    words.insert(words.begin(), harness::build_path("bin/rowhook"));
    return std::make_unique<harness::Process>(words, harness::Launch{folder.folder()});
}

harness::Finished Link::rowhook(std::vector<std::string> words) const {
    return start(std::move(words))->wait();
}

std::string Link::expect(int status, std::vector<std::string> words) const {
    const harness::Finished finished = rowhook(std::move(words));
    std::string printed = finished.out + finished.err;
    REQUIRE_MESSAGE(finished.status == status, printed);
    CHECK_LACKS(printed, servers::Server::password);
    return printed;
}

std::string Link::target(const std::string& sql) const {
    return server_target.server != nullptr ? server_target.query(sql) : harness::sqlite(folder.path("target.db"), sql);
}

bool Link::reaches(const std::string& sql, const std::string& rows) const {
    return harness::eventually([&] {
        try {
            return (server_target.server != nullptr || folder.exists("target.db")) && target(sql) == rows;
        } catch (const std::exception&) {
            return false;
        }
    });
}

std::string Link::of_slot(const std::string& expression) const {
    return source.query("SELECT " + expression + " FROM pg_replication_slots WHERE slot_name = '" + slot + "'");
}

void Link::await_free_slot() const {
    REQUIRE(harness::eventually([&] { return of_slot("active") == "0"; }));
}

std::string Link::gate() {
    return "{library: '" + harness::exit_library("postgres_gate") + "', protects: false}";
}

bool Link::waits_at_gate() const {
    return harness::eventually([&] { return folder.exists("reached"); });
}

void Link::open_gate() const {
    std::remove(folder.path("closed").c_str());
}

harness::Finished stop(harness::Process& daemon) {
    daemon.signal(SIGTERM);
    harness::Finished finished = daemon.wait();
    CHECK_MESSAGE(finished.status == 0, finished.err);
    return finished;
}
