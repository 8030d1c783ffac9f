#pragma once

#include <memory>
#include <string>

#include "cluster.hpp"
#include "harness/check.hpp"
#include "harness/process.hpp"
#include "harness/sqlite.hpp"

namespace kafka_test {

inline const std::string columns = "columns: [{name: id, type: bigint}, {name: n, type: bigint}]";

/// A Debezium change of `shop.orders`.
inline std::string change(const std::string& op, int id, int n, const std::string& more_source = "") {
    const std::string row = R"({"id":)" + std::to_string(id) + R"(,"n":)" + std::to_string(n) + "}";
    return R"({"before":)" + (op == "d" ? row : "null") + R"(,"after":)" + (op == "d" ? "null" : row) +
           R"(,"source":{"connector":"postgresql","name":"s","schema":"shop","table":"orders")" + more_source +
           R"(},"op":")" + op + R"("})";
}

/// A cluster with the topic `orders`, and a subscription to it whose parts a test can replace.
struct KafkaProject {
    explicit KafkaProject(int partitions = 1) { cluster.create("orders", partitions); }

    /// Inserts the ids from `first` to `last`, each in the partition `id % partitions`.
    void insert(int first, int last, int partitions = 1) {
        for (int id = first; id <= last; ++id) cluster.send("orders", id % partitions, change("c", id, 1));
        cluster.flush();
    }

    [[nodiscard]] std::unique_ptr<harness::Process> launch(const std::string& command,
                                                           const std::string& flag = "") const {
        const std::string path = folder.write(
            "shop.yaml", "version: 1\nsubscriptions:\n  - name: shop\n    source: {type: kafka, brokers: ['" + brokers +
                             "'], topics: [" + topics + "], options: {" + options + "}" + source + "}\n    " + target +
                             "\n    tables: [" + tables + "]\n    " + more + "\n");
        std::vector<std::string> words{harness::build_path("bin/rowhook"), command, path};
        if (!flag.empty()) words.push_back(flag);
        return std::make_unique<harness::Process>(words);
    }

    harness::Finished call(const std::string& command, int status = 0, const std::string& flag = "") {
        cluster.flush();
        const harness::Finished finished = launch(command, flag)->wait();
        REQUIRE_MESSAGE(finished.status == status, finished.out, finished.err);
        return finished;
    }

    std::string query(const std::string& sql, const std::string& file = "shop.db") const {
        return harness::sqlite(folder.path(file), sql);
    }
    [[nodiscard]] std::string ids() const { return query("SELECT id FROM orders ORDER BY id"); }
    [[nodiscard]] std::string bookmarks() const {
        return query("SELECT part, sequence, source_offset FROM rowhook_bookmarks ORDER BY part");
    }

    Cluster cluster;
    harness::Scratch folder;
    std::string brokers = cluster.brokers();
    std::string topics = "orders";
    /// The mock takes a second less than the session's timeout for each rebalance.
    std::string options = "session.timeout.ms: 3000, heartbeat.interval.ms: 200";
    std::string source;
    std::string target = "target: {type: sqlite, path: shop.db}";
    std::string tables = "{source: orders, schema: {key: [id], " + columns + "}}";
    std::string more;
};

inline std::size_t times_in(const std::string& text, const std::string& part) {
    std::size_t times = 0;
    for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++times;
    return times;
}

}  // namespace kafka_test
