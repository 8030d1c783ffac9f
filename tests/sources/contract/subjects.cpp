#include "subjects.hpp"

#include <fmt/core.h>

#include <memory>

#include "drivers/list.hpp"
#include "harness/check.hpp"
#include "harness/project.hpp"
#include "servers/servers.hpp"
#ifdef ROWHOOK_WITH_KAFKA
#include "kafka/cluster.hpp"
#endif

namespace rh {
const SourceDriver& counter_driver();
}

namespace contract {
namespace {

std::string record(int id) {
    return harness::inserted("numbers", fmt::format(R"({{"id":{}}})", id), id);
}

struct File final : Subject {
    File() { write("changes.jsonl", ""); }

    [[nodiscard]] std::string settings() const override { return "{type: file, path: changes.jsonl}"; }
    [[nodiscard]] std::string position_pattern() const override { return "line [1-9]"; }
    void insert(int first, int last) override {
        for (int id = first; id <= last; ++id) append("changes.jsonl", record(id));
    }
};

struct Spool final : Subject {
    Spool() { write("inbox/.keep", ""); }

    [[nodiscard]] std::string settings() const override { return "{type: spool, path: inbox}"; }
    [[nodiscard]] std::string position_pattern() const override { return "line [1-9]"; }
    void insert(int first, int last) override {
        for (int id = first; id <= last; ++id) append(fmt::format("inbox/{:03}.jsonl", first), record(id));
    }
};

struct Counter final : Subject {
    [[nodiscard]] std::string settings() const override { return fmt::format("{{type: counter, to: {}}}", to); }
    [[nodiscard]] std::string position_pattern() const override { return "number [1-9]"; }
    void insert(int /*first*/, int last) override { to = last; }

    int to = 0;
};

#ifdef ROWHOOK_WITH_POSTGRES
struct Postgres final : Subject {
    Postgres() {
        database.query("CREATE TABLE numbers (id bigint PRIMARY KEY); CREATE PUBLICATION pub FOR ALL TABLES");
    }
    ~Postgres() override {
        try {
            database.query("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE NOT active");
        } catch (const std::exception&) {
            // The slots go with the server.
        }
    }

    [[nodiscard]] std::string settings() const override {
        return fmt::format("{{type: postgres, url: '{}', publication: pub, slot: {}, initial_refresh: false}}",
                           database.url, database.name);
    }
    [[nodiscard]] std::string position_pattern() const override { return "LSN [0-9A-F]+/[1-9A-F][0-9A-F]*"; }
    void insert(int first, int last) override {
        for (int id = first; id <= last; ++id) database.query(fmt::format("INSERT INTO numbers VALUES ({})", id));
    }

    servers::Database database = servers::shared_postgres().create_database();
};
#endif

#ifdef ROWHOOK_WITH_KAFKA
struct Kafka final : Subject {
    Kafka() { cluster.create("numbers", 1); }

    [[nodiscard]] std::string settings() const override {
        return fmt::format("{{type: kafka, brokers: '{}', topics: numbers}}", cluster.brokers());
    }
    [[nodiscard]] std::string position_pattern() const override { return "offset [1-9]"; }
    void insert(int first, int last) override {
        for (int id = first; id <= last; ++id)
            cluster.send("numbers", 0, record(id), fmt::format(R"({{"id":{}}})", id));
        cluster.flush();
    }

    kafka_test::Cluster cluster;
};
#endif

/// Null for a driver whose library this build lacks.
std::unique_ptr<Subject> subject_for(const std::string& type) {
    if (type == "file") return std::make_unique<File>();
    if (type == "spool") return std::make_unique<Spool>();
    if (type == "counter") return std::make_unique<Counter>();
#ifdef ROWHOOK_WITH_POSTGRES
    if (type == "postgres") return std::make_unique<Postgres>();
#endif
#ifdef ROWHOOK_WITH_KAFKA
    if (type == "kafka") return std::make_unique<Kafka>();
#endif
    REQUIRE_MESSAGE((type == "postgres" || type == "kafka"), "write a Subject for ", type);
    return nullptr;
}

}  // namespace

const rh::DriverList& drivers() {
    static const rh::DriverList list = [] {
        rh::DriverList all = rh::built_in_drivers();
        all.sources.push_back(&rh::counter_driver());
        return all;
    }();
    return list;
}

void on_every_source(void (*body)(Subject&)) {
    for (const rh::SourceDriver* driver : drivers().sources) {
        SUBCASE(driver->name.c_str()) {
            if (const std::unique_ptr<Subject> subject = subject_for(driver->name)) body(*subject);
        }
    }
}

}  // namespace contract
