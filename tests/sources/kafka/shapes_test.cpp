// What only a topic has: tombstones, the keys of messages, and its name.

#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "project.hpp"

using namespace kafka_test;

namespace shapes_test {
namespace {

const std::string sums = "{source: orders, schema: {key: [id], " + columns +
                         "}, mapping: summarize, key: [n], count: members, before_images: whole}";

std::string key_of(int id) {
    return fmt::format(R"({{"id":{}}})", id);
}

void send(KafkaProject& site, const std::string& op, int id, const std::string& more_source = "") {
    site.cluster.send("orders", 0, change(op, id, 1, more_source), key_of(id));
}

void send_tombstone(KafkaProject& site, int id) {
    site.cluster.send("orders", 0, std::nullopt, key_of(id));
}

}  // namespace

TEST_CASE("shapes: a tombstone whose delete is gone deletes its row, if that is there") {
    KafkaProject site;
    send_tombstone(site, 9);
    for (const int id : {1, 2, 3, 4}) send(site, "c", id);
    send_tombstone(site, 1);
    send_tombstone(site, 8);
    // With no tombstone of its own, this delete must not claim the later one.
    send(site, "d", 2);
    send(site, "c", 2);
    site.call("run");
    send_tombstone(site, 2);
    site.cluster.send("orders", 0, "null",
                      R"({"schema":{"type":"struct","fields":[{"field":"id","type":"int64"}]},"payload":{"id":3}})");
    site.cluster.send("orders", 0, "", key_of(4));
    site.call("run");
    CHECK(site.ids() == "4");
}

TEST_CASE("shapes: a tombstone after its own delete does nothing, whatever became of that and wherever a run ends") {
    KafkaProject site;
    site.tables = sums;
    site.source = ", drop_resent: true";
    site.more = "on_error: error_table";
    const auto at = [](int lsn) {
        return fmt::format(R"(,"txId":{0},"lsn":{0},"ts_ms":{0},"sequence":"[\"{1}\",\"{0}\"]")", lsn, lsn - 1);
    };
    for (const int id : {1, 2}) send(site, "c", id, at(id * 10));
    for (int delivery = 1; delivery <= 2; ++delivery) {
        send(site, "d", 1, at(30));
        site.call("run");
        send_tombstone(site, 1);
        site.call("run");
    }
    CHECK(site.query("SELECT members FROM orders") == "1");
    site.cluster.send("orders", 0, change("d", 3, 99, at(40)), key_of(3));
    site.call("run", 4);
    send_tombstone(site, 3);
    site.cluster.flush();
    site.launch("run")->wait();
    CHECK(site.query("SELECT count(*) FROM rowhook_errors") == "1");
}

TEST_CASE("shapes: a tombstone that cannot be applied stops the run") {
    KafkaProject site;
    send(site, "c", 1);
    std::string finding;
    SUBCASE("sums need the old row") {
        site.tables = sums;
        send_tombstone(site, 1);
        finding = "min.compaction.lag.ms";
    }
    SUBCASE("its key names no column") {
        site.cluster.send("orders", 0, std::nullopt, "Struct{id=1}");
        finding = "does not name columns";
    }
    SUBCASE("its topic has several tables") {
        site.cluster.send("orders", 0, change("c", 1, 1, R"(,"table":"other")"), key_of(1));
        send_tombstone(site, 1);
        finding = "several tables";
    }
    CHECK_CONTAINS(site.call("run", 12).err, finding);
}

TEST_CASE("shapes: a tombstone finds its table among several, and one that is held is replayed") {
    KafkaProject site;
    site.tables = "{source: '*', schema: {key: [id], " + columns + "}}";
    site.more = "on_error: error_table";
    for (const int id : {1, 2}) send(site, "c", id);
    site.cluster.send("orders", 0, change("c", 1, 1, R"(,"table":"other")"), key_of(1));
    site.call("run");
    site.query("CREATE TRIGGER refuses BEFORE DELETE ON orders BEGIN SELECT RAISE(ABORT, 'no'); END");
    site.cluster.send("orders", 0, std::nullopt, R"({"id":1,"__dbz__physicalTableIdentifier":"pg.shop.orders"})");
    site.call("run", 4);
    site.query("DROP TRIGGER refuses; DELETE FROM orders WHERE id = 1");
    const harness::Finished replayed =
        harness::Process({harness::build_path("bin/rowhook"), "errors", "replay", site.folder.path("shop.yaml")})
            .wait();
    CHECK_MESSAGE(replayed.status == 0, replayed.err);
    CHECK(site.ids() == "2");
    CHECK(site.query("SELECT id FROM other") == "1");
}

TEST_CASE("shapes: the topic or the configuration names the table, also for a tombstone that comes first") {
    KafkaProject site(2);
    site.cluster.create("as400.LIB.orders", 2);
    std::string topic = "as400.LIB.orders";
    SUBCASE("the topic") {}
    SUBCASE("the configuration") {
        topic = "orders";
        site.source = ", table: {orders: LIB.orders}";
    }
    site.topics = topic;
    site.tables = "{source: 'LIB.*'}";
    const auto typed = [](const std::string& payload) {
        return R"({"schema":{"fields":[{"field":"after","fields":[{"field":"id","type":"int64"},{"field":"n","type":"int64"}]}]},"payload":)" +
               payload + "}";
    };
    site.cluster.send(topic, 0, std::nullopt, key_of(9));
    for (const int id : {1, 2}) {
        site.cluster.send(
            topic, 0,
            typed(fmt::format(
                R"({{"op":"c","after":{{"id":{},"n":1}},"source":{{"connector":"ibmi","db":"db name"}}}})", id)),
            key_of(id));
    }
    site.call("run");
    site.cluster.send(topic, 1, std::nullopt, key_of(1));
    site.call("run");
    CHECK(site.query("SELECT * FROM orders") == "2|1");
}

TEST_CASE("shapes: flattened rows are merged by key, and a tombstone is their delete") {
    KafkaProject site;
    site.source = ", format: flattened";
    for (const int id : {1, 2, 1}) site.cluster.send("orders", 0, fmt::format(R"({{"id":{},"n":7}})", id), key_of(id));
    send_tombstone(site, 2);
    site.call("run");
    CHECK(site.query("SELECT * FROM orders") == "1|7");
}

TEST_CASE("shapes: Maxwell's key names a column in lower case") {
    KafkaProject site;
    site.tables = "{source: orders, schema: {columns: [{name: OrderID, type: bigint}, {name: n, type: bigint}]}}";
    site.cluster.send("orders", 0, R"({"database":"shop","table":"orders","type":"insert","data":{"OrderID":1,"n":1}})",
                      R"({"database":"shop","table":"orders","pk.orderid":1})");
    site.call("run");
    CHECK(site.query("SELECT name FROM pragma_table_info('orders') WHERE pk") == "OrderID");
}

TEST_CASE("shapes: a change of key keeps its large value, although its insert comes a moment after its delete") {
    KafkaProject site;
    site.tables = "{source: orders, schema: {key: [id], columns: [{name: id, type: bigint}, {name: n, type: text}]}}";
    site.more = "burst: {fetch_unit: 1}";
    send(site, "c", 1, R"(,"lsn":10)");
    site.call("run");
    send(site, "c", 5, R"(,"lsn":20)");
    site.cluster.flush();
    const auto daemon = site.launch("daemon");
    REQUIRE(harness::eventually([&] { return site.ids() == "1; 5"; }));

    site.cluster.send_with_header("orders", 0, change("d", 1, 0, R"(,"lsn":30)"), key_of(1), "__debezium.newkey");
    send_tombstone(site, 1);
    site.cluster.flush();
    std::this_thread::sleep_for(std::chrono::milliseconds(150));
    std::string insert = change("c", 2, 0, R"(,"lsn":30)");
    insert.replace(insert.find(R"("n":0)"), 5, R"("n":"__debezium_unavailable_value")");
    site.cluster.send_with_header("orders", 0, insert, key_of(2), "__debezium.oldkey");
    site.cluster.flush();
    CHECK(harness::eventually([&] { return site.query("SELECT * FROM orders ORDER BY id") == "2|1; 5|1"; }));
}

}  // namespace shapes_test
