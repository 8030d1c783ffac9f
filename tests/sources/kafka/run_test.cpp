// `run`, `status` and `check`, which stay out of the consumer group.

#include <csignal>

#include "project.hpp"

using namespace kafka_test;

TEST_CASE("a run takes every partition to its end, and the next goes on from there") {
    KafkaProject site(3);
    site.cluster.create("idle", 1);
    site.topics = "orders, idle";
    site.insert(1, 5, 3);
    site.call("run");
    CHECK(site.ids() == "1; 2; 3; 4; 5");
    CHECK(site.bookmarks() == "orders/0|1|1; orders/1|2|2; orders/2|2|2");
    CHECK(site.cluster.group_offset("rowhook_shop", "orders", 1) == 2);

    site.insert(6, 9, 3);
    const std::string status = site.call("status").out;
    CHECK_CONTAINS(status, "4 messages");
    site.call("run");
    site.call("run");
    CHECK(site.query("SELECT count(*) FROM orders") == "9");
    CHECK(site.bookmarks() == "orders/0|3|3; orders/1|3|3; orders/2|3|3");
}

TEST_CASE("each format applies, with the key that the message or its key names") {
    struct Case {
        std::string format;
        std::string key;
        std::vector<std::string> messages;
    };
    // No update has a before image that equals the row, so only a key can find it.
    const std::vector<std::string> debezium = {change("c", 1, 1), change("c", 2, 1), change("u", 1, 7),
                                               change("d", 2, 1)};
    const std::string maxwell_lead = R"({"database":"shop","table":"orders","ts":1,"xid":5,)";
    const std::vector<std::string> maxwell = {maxwell_lead + R"("type":"insert","commit":true,"data":{"id":1,"n":1}})",
                                              maxwell_lead + R"("type":"insert","data":{"id":2,"n":1}})",
                                              maxwell_lead + R"("type":"update","data":{"id":1,"n":7},"old":{"n":9}})",
                                              maxwell_lead + R"("type":"delete","data":{"id":2,"n":1}})"};
    const auto wal2json = [](const std::string& action, int id, int n) {
        const std::string key = R"({"name":"id","type":"bigint","value":)" + std::to_string(id) + "}";
        return R"({"action":")" + action + R"(","schema":"shop","table":"orders","pk":[{"name":"id"}])" +
               (action == "I" ? "" : R"(,"identity":[)" + key + "]") +
               (action == "D"
                    ? ""
                    : R"(,"columns":[)" + key + R"(,{"name":"n","type":"bigint","value":)" + std::to_string(n) + "}]") +
               "}";
    };
    const std::string canal = R"({"database":"shop","table":"orders","isDdl":false,"es":1,"pkNames":["id"],)";
    const std::string goldengate = R"({"table":"shop.orders","op_ts":"2024-01-01 00:00:00.000000","pos":"1",)";
    const Case cases[] = {
        {"debezium", R"({"id":1})", debezium},
        {"debezium", R"({"schema":{"type":"struct","fields":[{"field":"id"}]},"payload":{"id":1}})", debezium},
        {"auto", R"({"schema":null,"payload":{"id":1,"__dbz__physicalTableIdentifier":"a"}})", debezium},
        {"maxwell", R"({"database":"shop","table":"orders","pk.id":1})", maxwell},
        {"maxwell", R"(["shop","orders",[{"id":1}]])", maxwell},
        {"wal2json",
         "",
         {R"({"action":"B"})", wal2json("I", 1, 1), wal2json("I", 2, 1), wal2json("U", 1, 7), wal2json("D", 2, 1),
          R"({"action":"C"})"}},
        {"canal",
         "",
         {canal + R"("type":"INSERT","data":[{"id":"1","n":"1"},{"id":"2","n":"1"}]})",
          canal + R"("type":"UPDATE","data":[{"id":"1","n":"7"}],"old":[{"n":"9"}]})",
          canal + R"("type":"DELETE","data":[{"id":"2","n":"1"}]})"}},
        {"goldengate",
         "1",
         {goldengate + R"("op_type":"I","primary_keys":["id"],"after":{"id":1,"n":1}})",
          goldengate + R"("op_type":"I","after":{"id":2,"n":1}})",
          goldengate + R"("op_type":"U","before":{"id":1},"after":{"id":1,"n":7}})",
          goldengate + R"("op_type":"D","before":{"id":2}})"}},
    };
    for (const Case& given : cases) {
        INFO(given.format, " ", given.key);
        KafkaProject site;
        site.source = ", format: " + given.format;
        site.tables = "{source: orders, schema: {" + columns + "}}";
        site.more = "burst: {fetch_unit: 1}";
        for (const std::string& message : given.messages) site.cluster.send("orders", 0, message, given.key);
        site.cluster.send("orders", 0, std::nullopt, given.key);
        site.call("run");
        CHECK(site.query("SELECT id, n FROM orders") == "1|7");
        CHECK(site.bookmarks() == "orders/0|4|" + std::to_string(given.messages.size() + 1));
    }
}

TEST_CASE("a key that names no column gives none") {
    KafkaProject site;
    site.tables = "{source: orders, schema: {" + columns + "}}";
    for (const char* op : {"c", "u"}) site.cluster.send("orders", 0, change(op, 1, 1), "Struct{id=1}");
    const std::string err = site.call("run", 12).err;
    CHECK_CONTAINS(err, "RHNOKEY");
}

TEST_CASE("fetch_unit counts messages, also inside a source transaction") {
    KafkaProject site;
    site.more = "burst: {fetch_unit: 3}";
    const std::string transaction = R"(,"txId":7)";
    site.cluster.send("orders", 0, R"({"status":"BEGIN","id":"7"})");
    site.cluster.send("orders", 0, std::nullopt, "{}");
    for (const int id : {1, 2, 3, 4, 5, 5}) site.cluster.send("orders", 0, change("c", id, 1, transaction));
    const std::string err = site.call("run", 12).err;
    CHECK_CONTAINS(err, "RHDUP");
    CHECK_CONTAINS(err, "orders/0:7");
    CHECK(site.ids() == "1; 2; 3; 4");
    CHECK(site.cluster.group_offset("rowhook_shop", "orders", 0) == 6);
}

TEST_CASE("start: latest is fixed by the first run") {
    KafkaProject site(2);
    site.source = ", start: latest";
    site.insert(1, 4, 2);
    site.call("run");
    CHECK(site.ids().empty());
    site.insert(5, 8, 2);
    // As if the second partition had been added since.
    site.query("DELETE FROM rowhook_bookmarks WHERE part = 'orders/1'");
    site.call("run");
    CHECK(site.ids() == "1; 3; 5; 6; 7; 8");
}

TEST_CASE("a run ends where the topic ended when it began, and one that was killed is resumed") {
    KafkaProject site;
    site.more = "burst: {fetch_unit: 5, rate: 100}";
    site.insert(1, 5);
    site.call("run");
    site.insert(6, 100);
    const auto count = [&] { return std::stoi(site.query("SELECT count(*) FROM orders")); };
    const auto killed = site.launch("run");
    REQUIRE(harness::eventually([&] { return count() > 5; }));
    killed->signal(SIGKILL);
    killed->wait();
    const int before = count();
    REQUIRE(before < 100);

    const auto second = site.launch("run");
    REQUIRE(harness::eventually([&] { return count() > before; }));
    site.insert(101, 110);
    CHECK(second->wait().status == 0);
    CHECK(site.bookmarks() == "orders/0|100|100");
    CHECK(count() == 100);
}

TEST_CASE("markers of transactions leave gaps in the offsets and none in the sequences") {
    KafkaProject site;
    // The mock cluster writes its markers with a checksum of 0.
    site.options += ", check.crcs: false";
    site.insert(1, 2);
    site.cluster.send_marker("orders", 0);
    site.insert(3, 3);
    site.cluster.send_marker("orders", 0);
    site.call("run");
    CHECK(site.bookmarks() == "orders/0|3|5");
    site.insert(4, 4);
    site.call("run");
    CHECK(site.ids() == "1; 2; 3; 4");
    CHECK(site.bookmarks() == "orders/0|4|6");
}

TEST_CASE("drop_resent and snapshots are followed in each partition, across runs") {
    KafkaProject site(2);
    site.source = ", drop_resent: true";
    const auto send = [&](int partition, int id, int lsn) {
        site.cluster.send("orders", partition, change("c", id, 1, R"(,"lsn":)" + std::to_string(lsn)));
    };
    send(0, 1, 900);
    site.cluster.send("orders", 1, change("r", 2, 1, R"(,"snapshot":"true")"));
    site.call("run");
    const std::string in_snapshot = "SELECT part FROM rowhook_bookmarks WHERE state LIKE '%snapshots%'";
    CHECK(site.query(in_snapshot) == "orders/1");

    send(0, 1, 900);
    site.cluster.send("orders", 1, change("r", 2, 5, R"(,"snapshot":"last")"));
    send(1, 3, 100);
    site.call("run");
    CHECK(site.query("SELECT id, n FROM orders ORDER BY id") == "1|1; 2|5; 3|1");
    CHECK(site.query(in_snapshot).empty());
}

TEST_CASE("a target that is behind catches up, and the other takes nothing twice") {
    KafkaProject site;
    site.target = "targets: {a: {type: sqlite, path: shop.db}, b: {type: sqlite, path: b.db}}";
    const std::string entry = "{source: orders, schema: {key: [id], " + columns + "}, into: ";
    site.tables = entry + "a}, " + entry + "b}";
    site.insert(1, 3);
    site.call("run");
    site.query("DELETE FROM orders; DELETE FROM rowhook_bookmarks", "b.db");
    site.insert(4, 5);

    SUBCASE("where compaction has since removed two messages that the other counted") {
        site.query("UPDATE rowhook_bookmarks SET sequence = 5");
        site.call("run");
        CHECK(site.ids() == "1; 2; 3; 4; 5");
        CHECK(site.query("SELECT count(*) FROM orders", "b.db") == "5");
        CHECK(site.bookmarks() == "orders/0|7|5");
    }
    SUBCASE("unless the other began later in the topic") {
        site.query("UPDATE rowhook_bookmarks SET sequence = 1");
        const std::string refusal = site.call("run", 12).err;
        CHECK_CONTAINS(refusal, "start: latest");
        site.source = ", start: latest";
        site.call("run");
        CHECK(site.ids() == "1; 2; 3; 4; 5");
        CHECK(site.query("SELECT id FROM orders ORDER BY id", "b.db") == "4; 5");
    }
}

TEST_CASE("a bookmark that the topic no longer fits stops the run until it is reset") {
    KafkaProject site;
    site.insert(1, 2);
    site.call("run");
    Cluster other;
    other.create("orders", 1);
    std::string finding;
    SUBCASE("retention") {
        // The mock keeps 5 MB of a partition.
        for (int id = 3; id <= 10; ++id) {
            site.cluster.send("orders", 0, change("c", id, 1) + std::string(900'000, ' '));
        }
        finding = "offsets 2 to 4 of orders/0 fell out of the topic's retention";
        const harness::Finished checked = site.call("check", 8);
        CHECK_CONTAINS(checked.out + checked.err, finding);
    }
    SUBCASE("a shorter topic") {
        other.send("orders", 0, change("c", 10, 1));
        site.brokers = other.brokers();
        finding = "beyond the partition's end";
    }
    SUBCASE("a longer topic of other messages") {
        for (const int id : {8, 9, 10}) other.send("orders", 0, change("c", id, 1));
        site.brokers = other.brokers();
        finding = "orders/0:1 is not the one that was applied";
    }
    other.flush();
    const std::string err = site.call("run", 12).err;
    CHECK_CONTAINS(err, finding);
    CHECK_CONTAINS(err, "rowhook reset");
    CHECK(site.ids() == "1; 2");
    site.call("reset", 0, "--yes");
    site.call("run");
    CHECK(site.query("SELECT max(id) FROM orders") == "10");
}

TEST_CASE("a message that cannot be read follows on_error") {
    KafkaProject site;
    site.more = "on_error: skip";
    site.cluster.send("orders", 0, std::string("\0\x01", 2));
    site.cluster.send("orders", 0, "{\"op\":");
    site.insert(1, 1);
    const std::string err = site.call("run", 4).err;
    CHECK_CONTAINS(err, "orders/0:0");
    CHECK_CONTAINS(err, "orders/0:1");
    CHECK(site.ids() == "1");
}

TEST_CASE("an offset that a broker refuses in passing is fetched again, and a lack of rights stops the run") {
    KafkaProject site;
    site.insert(1, 3);
    site.cluster.refuse_next_fetch(RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
    const std::string refusal = site.call("run", 12).err;
    CHECK_CONTAINS(refusal, "grant this user Read");
    site.cluster.refuse_next_fetch(RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE);
    const std::string unreadable = site.call("run", 12).err;
    CHECK_CONTAINS(unreadable, "built with its compression");
    site.cluster.refuse_next_fetch(RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE);
    site.call("run");
    CHECK(site.ids() == "1; 2; 3");
}

TEST_CASE("run and check name what is wrong with the settings, and show no secret") {
    struct Case {
        std::string topics;
        std::string options;
        std::string finding;
    };
    const Case cases[] = {
        {"ordres", "", "no topic ordres that this user may see; did you mean orders?"},
        {"orders", "sasl.pasword: hunter2", "the option `sasl.pasword` is refused"},
        {"orders", "sasl.password: hunter2, security.protocol: hunter2", "security.protocol"},
        {"orders", "security.protocol: ssl, ssl.key.password: hunter2, ssl.ca.location: none.pem", "ssl.ca.location"},
        {"orders", "group.id: other", "use the source's `group`"},
        {"orders", "partition.assignment.strategy: cooperative-sticky", "not supported"},
    };
    for (const Case& given : cases) {
        KafkaProject site;
        site.topics = given.topics;
        site.options = given.options;
        for (const char* command : {"check", "run"}) {
            INFO(command, " ", given.options);
            const harness::Finished finished = site.call(command, 8);
            CHECK_CONTAINS(finished.out + finished.err, given.finding);
            CHECK_LACKS(finished.out + finished.err, "hunter2");
        }
    }
}

TEST_CASE("check changes nothing, and tells of brokers that are down") {
    KafkaProject site;
    site.options = "enable.auto.commit: true";
    site.insert(1, 1);
    const harness::Finished sound = site.call("check");
    CHECK_CONTAINS(sound.out + sound.err, "`enable.auto.commit` has no effect");
    CHECK(site.cluster.group_offset("rowhook_shop", "orders", 0) < 0);

    site.cluster.set_up(false);
    const harness::Finished down = site.call("check", 8);
    CHECK_CONTAINS(down.out + down.err, "cannot reach the brokers " + site.brokers);
    CHECK(times_in(down.err, "librdkafka") == 1);
}

TEST_CASE("an exit that sees source transactions is refused at the start") {
    KafkaProject site;
    site.insert(1, 1);
    site.tables.insert(1, "exits: [{library: " + harness::exit_library("pipeline_auditor") + "}], ");
    for (const char* command : {"check", "run"}) {
        const harness::Finished finished = site.call(command, 8);
        CHECK_CONTAINS(finished.out + finished.err, "needs whole source transactions, and Kafka splits them");
    }
}
