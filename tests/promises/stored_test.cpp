// What one release has stored, all later ones read.
//
// Each subscription of stored.yaml has applied row 1, holds the insert of row 2, and has an update waiting behind it.
// `stopped` has stopped at that insert instead, and has leave to hold it.

#include <fmt/core.h>

#include <optional>
#include <sstream>

#include "frozen.hpp"
#include "servers/servers.hpp"
#ifdef ROWHOOK_WITH_KAFKA
#include "../sources/kafka/cluster.hpp"
#endif

namespace {

std::vector<std::string> lines_of(const std::string& text) {
    std::istringstream stream(text);
    std::vector<std::string> lines;
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
}

/// A frozen version's subscriptions, with their sources and one kind of target.
class Stored : public Frozen {
public:
    Stored(const std::string& its_version, const std::string& kind, servers::Server* server)
        : Frozen(its_version), kind_(kind) {
        if (server != nullptr) target_ = server->create_database();
        write("rowhook.yaml", fmt::format("x-target: &target {{type: {}, {}}}\n", kind,
                                          target_ ? "url: '" + target_->url + "'" : "path: target.db") +
                                  read("stored.yaml"));
#ifdef ROWHOOK_WITH_POSTGRES
        source_ = servers::shared_postgres().create_database();
        source_->query(read("inputs/source.sql"));
        subscriptions.emplace_back("postgres");
#endif
#ifdef ROWHOOK_WITH_KAFKA
        cluster_.create("changes", 1);
        brokers_ = cluster_.brokers();
        subscriptions.emplace_back("kafka");
#endif
        set_strict(true);
    }

    void set_strict(bool is_strict) {
        environment = {"EXITS=" + built("frozen"), fmt::format("STRICT={}", is_strict), "BROKERS=" + brokers_,
                       "SOURCE_URL=" + (source_ ? source_->url : "postgresql://127.0.0.1/none"), "SLOT=" + slot()};
    }

    /// Gives each source the changes `first` or `second`.
    void feed(const std::string& part) {
        const std::string changes = read("inputs/" + part + ".jsonl");
        more_changes(changes);
        write("inbox/" + part + ".jsonl", changes);
        if (source_) {
            for (const std::string& statement : lines_of(read("inputs/" + part + ".sql"))) source_->query(statement);
        }
#ifdef ROWHOOK_WITH_KAFKA
        for (const std::string& line : lines_of(changes)) cluster_.send("changes", 0, line);
        cluster_.flush();
#endif
    }

    harness::Finished on(const std::string& subscription, const std::string& command) const {
        return rowhook(command + " CONFIG --subscription " + subscription);
    }
    std::string sql(const std::string& statement) const {
        return target_ ? target_->query(statement) : query(statement);
    }

    void restore() const {
        sql(read("stored/" + kind_ + ".sql"));
        query(read("stored/" + kind_ + "_journal.sql"), "journal.db");
        if (!source_) return;
        // The source's cluster is gone, so its place and its identifier become this one's. All else stays.
        const std::string place = source_->query(
            fmt::format("SELECT lsn - '0/0' FROM pg_create_logical_replication_slot('{}', 'pgoutput')", slot()));
        const std::string of_source = " WHERE subscription = 'postgres'";
        sql("UPDATE rowhook_bookmarks SET source_offset = " + place + of_source);
        sql(fmt::format("UPDATE rowhook_bookmarks SET line = {}, digest = {}{} AND part = ''", place,
                        source_->query("SELECT system_identifier FROM pg_control_system()"), of_source));
    }

    void dump() const {
        const std::vector<std::string> sqlite = {"sqlite3", "target.db", ".dump"};
        if (kind_ == "sqlite") keep(kind_, sqlite);
        if (kind_ == "postgres") keep(kind_, {"pg_dump", "--inserts", "--no-owner", target_->url});
        if (kind_ == "mariadb") {
            keep(kind_, {"mariadb-dump", "--no-defaults", "--skip-comments", "--hex-blob", "--skip-extended-insert",
                         "--host=127.0.0.1", fmt::format("--port={}", target_->server->port()),
                         fmt::format("--user={}", servers::Server::user),
                         fmt::format("--password={}", servers::Server::password), target_->name});
        }
        keep(kind_ + "_journal", {"sqlite3", "journal.db", ".dump"});
    }

    std::vector<std::string> subscriptions = {"file", "spool", "stopped"};

private:
    [[nodiscard]] std::string slot() const {
        return source_ ? "slot_" + source_->name : "none";
    }

    /// Keeps what a program prints, without the lines that are meant for its own client.
    void keep(const std::string& name, const std::vector<std::string>& command) const {
        const harness::Finished finished = harness::run(command, {folder()});
        REQUIRE_MESSAGE(finished.status == 0, finished.err);
        std::string text;
        for (const std::string& line : lines_of(finished.out)) {
            if (!line.empty() && !line.starts_with("--") && !line.starts_with('\\') && !line.starts_with("/*M!999999"))
                text += line + "\n";
        }
        std::filesystem::create_directories(source_folder() + "/stored");
        std::filesystem::copy(write("stored/" + name + ".sql", text), source_folder() + "/stored");
    }

    std::string kind_;
    std::optional<servers::Database> target_;
    std::optional<servers::Database> source_;
    std::string brokers_ = "127.0.0.1:9092";
#ifdef ROWHOOK_WITH_KAFKA
    kafka_test::Cluster cluster_;
#endif
};

void on_every_target(const std::function<void(const std::string&, const std::string&, servers::Server*)>& body) {
    const auto for_kind = [&](const std::string& kind, servers::Server* server) {
        for_each_version([&](const std::string& version) { body(version, kind, server); });
    };
    SUBCASE("sqlite") {
        for_kind("sqlite", nullptr);
    }
#ifdef ROWHOOK_WITH_POSTGRES
    SUBCASE("postgres") {
        for_kind("postgres", &servers::shared_postgres());
    }
#endif
#ifdef ROWHOOK_WITH_MARIADB
    SUBCASE("mariadb") {
        // The dumps are MariaDB's, with its collation.
        if (!servers::uses_mysql()) for_kind("mariadb", &servers::shared_mariadb());
    }
#endif
}

void check_subscription(Stored& stored, const std::string& name) {
    CAPTURE(name);
    const std::string rows = "SELECT id, n, price, note, origin FROM from_" + name + " ORDER BY id";
    const std::string states = "SELECT state FROM rowhook_errors WHERE subscription = '" + name + "' ORDER BY id";
    stored.set_strict(true);
    if (name != "stopped") {
        const std::string listed = stored.on(name, "errors list").out;
        CHECK_CONTAINS(listed, "PLN0001");
        CHECK_CONTAINS(listed, "waiting");
        CHECK_CONTAINS(stored.on(name, "errors show").out, "zwölf");
    }

    // It reads on from its bookmark, and of the new changes only the one to the held key waits.
    CHECK_STATUS(stored.on(name, "run"), 4);
    CHECK(stored.sql(rows) == fmt::format("1|2|1.50|one|{0}; 3|3|3.50|NULL|{0}", name));
    CHECK(stored.sql(states) == "held; waiting; waiting");

    stored.set_strict(false);
    CHECK_STATUS(stored.on(name, "errors replay"), 0);
    CHECK(stored.sql(rows) == fmt::format("1|2|1.50|one|{0}; 2|3|2.75|zwölf|{0}; 3|3|3.50|NULL|{0}", name));
    CHECK(stored.sql("SELECT seq FROM from_" + name + " ORDER BY id") == (name == "postgres" ? "5; 3; 4" : "6; 4; 5"));
}

}  // namespace

TEST_CASE("a frozen target opens, lists, resumes each kind of source and replays") {
    on_every_target([](const std::string& version, const std::string& kind, servers::Server* server) {
        Stored stored(version, kind, server);
        stored.feed("first");
        stored.restore();
        stored.feed("second");
        for (const std::string& name : stored.subscriptions) check_subscription(stored, name);
        // Row 2 had run the nested map before it failed, and its replay knows that call again.
        CHECK(stored.query("SELECT id, count(*) FROM journal GROUP BY id", "journal.db") ==
              fmt::format("1|5; 2|5; 3|{}", stored.subscriptions.size()));
    });
}

TEST_CASE("freeze: write the stored targets of each version that has none" * doctest::skip()) {
    on_every_target([](const std::string& version, const std::string& kind, servers::Server* server) {
        Stored stored(version, kind, server);
        if (stored.exists("stored/" + kind + ".sql")) return;
        REQUIRE_MESSAGE(stored.subscriptions.size() == 5, "it takes a build with every source");
        CHECK_STATUS(stored.on("postgres", "run"), 0);
        stored.feed("first");
        for (const std::string& name : stored.subscriptions)
            CHECK_STATUS(stored.on(name, "run"), name == "stopped" ? 12 : 4);
        CHECK_STATUS(stored.rowhook("errors hold CONFIG stopped --subscription stopped"), 0);
        stored.dump();
    });
}
