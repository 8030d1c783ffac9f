// Nested calls from a topic, whose partitions can change hands.

#include <csignal>

#include "project.hpp"

using namespace kafka_test;
using harness::eventually;

TEST_CASE("calls are pruned, and a partition's former owner does not make one again") {
    KafkaProject site;
    const std::string schema =
        "schema: {columns: [{name: id, type: bigint}, {name: n, type: bigint}, {name: note, type: text}]}";
    site.tables = "{source: orders, " + schema + ", exits: [{library: " + harness::exit_library("pipeline_script") +
                  ", points: [after_insert], params: {do: [run inner]}}]}";
    site.more = "\nmaps: {inner: {target: {type: sqlite, path: inner.db}, tables: [{source: t, " + schema + "}]}}";
    const auto send = [&](int id) {
        site.cluster.send(
            "orders", 0,
            R"({"op":"c","source":{"table":"orders"},"after":{"n":0,"note":"","id":)" + std::to_string(id) + "}}");
        site.cluster.flush();
    };
    const auto has_passed = [&](int sequence) {
        return eventually([&] {
            return site.query("SELECT sequence FROM rowhook_bookmarks") == std::to_string(sequence) &&
                   site.query("SELECT count(*) FROM rowhook_calls", "inner.db") == "0";
        });
    };
    send(1);
    site.call("run");
    const auto daemon = site.launch("daemon");
    send(2);
    REQUIRE(has_passed(2));

    // As another runtime leaves it that has claimed the partition, applied the next change and pruned its call.
    site.query("UPDATE rowhook_bookmarks SET sequence = 3, source_offset = 3, epoch = epoch + 1");
    send(3);
    send(4);
    CHECK(has_passed(4));
    CHECK(site.query("SELECT id FROM t ORDER BY id", "inner.db") == "1; 2; 4");
    daemon->signal(SIGTERM);
    CHECK(daemon->wait().status == 0);
}
