#include <string>

#include "project.hpp"

namespace kafka_test::order {
namespace {

const std::string copy = "{source: orders, schema: {key: [id], " + columns + "}}";
const std::string sums =
    "{source: orders, target: sums, mapping: summarize, key: [n], accumulate: {total: id}, schema: {key: [id], " +
    columns + "}}";

std::string at(int lsn) {
    const std::string number = std::to_string(lsn);
    return R"(,"lsn":)" + number + R"(,"txId":)" + number + R"(,"ts_ms":)" + number;
}

/// `sent_at` is in seconds.
std::string snapshot_row(int id, int lsn, int sent_at, const std::string& mark = "true") {
    std::string row = change("r", id, 1, at(lsn) + R"(,"snapshot":")" + mark + "\"");
    return row.insert(row.size() - 1, R"(,"ts_ms":)" + std::to_string(sent_at) + "000");
}

}  // namespace

TEST_CASE("a resend counts once in each partition") {
    KafkaProject site(2);
    site.tables = copy + ", " + sums;
    for (const int first : {1, 3, 1}) {
        for (int id = first; id <= first + 3; ++id) site.cluster.send("orders", id % 2, change("c", id, 1, at(id)));
        site.call("run");
    }
    CHECK(site.ids() == "1; 2; 3; 4; 5; 6");
    CHECK(site.query("SELECT total FROM sums") == "21");
}

TEST_CASE("a resend whose original may have been compacted away is applied by key, or stops sums") {
    KafkaProject site;
    // The mock's marker has no checksum.
    site.options += ", check.crcs: false";
    site.source = ", compacted: true";
    const auto send = [&](const char* op, int id, int n, int lsn) {
        site.cluster.send("orders", 0, change(op, id, n, at(lsn)));
    };
    // The gap stands for the inserts of 2 and 3.
    send("c", 1, 1, 10);
    site.cluster.send_marker("orders", 0);
    send("c", 4, 1, 40);
    SUBCASE("in a copy") {
        send("u", 4, 2, 50);
        site.call("run");
        send("c", 2, 1, 20);
        send("c", 3, 1, 30);
        send("c", 4, 1, 40);
        send("u", 4, 2, 50);
        site.call("run");
        CHECK(site.query("SELECT id, n FROM orders ORDER BY id") == "1|1; 2|1; 3|1; 4|2");
    }
    SUBCASE("in sums") {
        site.tables = sums;
        CHECK_CONTAINS(site.call("run", 12).err, "`compacted: false`");
        CHECK_CONTAINS(site.call("run", 12).err, "compacted away");
        site.source = ", compacted: false";
        site.call("run");
        CHECK(site.query("SELECT total FROM sums") == "5");
    }
}

TEST_CASE("changes that may follow compacted ones are applied by key, up to the end that the partition had") {
    KafkaProject site;
    site.options += ", check.crcs: false";
    site.source = ", compacted: true";
    site.cluster.send("orders", 0, change("c", 1, 1));
    // The gap stands for the delete of 1 and the insert of 2.
    site.cluster.send_marker("orders", 0);
    site.cluster.send("orders", 0, change("c", 1, 5));
    site.cluster.send("orders", 0, change("u", 2, 6));
    SUBCASE("with whole rows") {
        site.call("run");
        CHECK(site.query("SELECT id, n FROM orders ORDER BY id") == "1|5; 2|6");
        site.cluster.send("orders", 0, change("u", 3, 7));
        CHECK_CONTAINS(site.call("run", 12).err, "RHMISS");
    }
    SUBCASE("with a value left out") {
        std::string update = change("u", 1, 777);
        site.cluster.send("orders", 0, update.replace(update.find("777"), 3, R"("__debezium_unavailable_value")"));
        CHECK_CONTAINS(site.call("run", 12).err, "may have set n");
        CHECK_CONTAINS(site.call("run", 12).err, "may have set n");
    }
}

TEST_CASE("a tombstone that is sent again does not lose the row that came after it") {
    KafkaProject site;
    const std::string key = R"({"id":1})";
    site.cluster.send("orders", 0, change("c", 1, 1, at(10)), key);
    site.cluster.send("orders", 0, change("d", 1, 1, at(20)), key);
    for (int times = 0; times < 2; ++times) {
        site.cluster.send("orders", 0, std::nullopt, key);
        site.cluster.send("orders", 0, change("c", 1, 2, at(30)), key);
    }
    site.call("run");
    CHECK(site.query("SELECT id, n FROM orders") == "1|2");
}

TEST_CASE("a snapshot is not subtracted from sums that may lack some of its rows") {
    KafkaProject site;
    site.tables = sums;
    site.more = "on_error: skip";
    for (const int id : {1, 2}) site.cluster.send("orders", 0, snapshot_row(id, 50, 1));
    site.call("run");
    site.cluster.send("orders", 0, snapshot_row(1, 60, 9));
    CHECK_CONTAINS(site.call("run", 12).err, "cannot be subtracted");
    CHECK(site.query("SELECT total FROM sums") == "3");
}

TEST_CASE("a snapshot in several partitions fills sums, also when it starts again") {
    KafkaProject site(2);
    site.tables = copy + ", " + sums;
    // The producer sends its last batch twice.
    for (const int id : {1, 2, 3, 4, 3, 4}) site.cluster.send("orders", id % 2, snapshot_row(id, 50, 1));
    SUBCASE("in a later run") {
        site.call("run");
        CHECK(site.query("SELECT total FROM sums") == "10");
    }
    SUBCASE("in the same run") {}
    // The source has lost 2 and 3 meanwhile.
    for (const int id : {1, 4, 5, 6})
        site.cluster.send("orders", id % 2, snapshot_row(id, 60, 9, id == 6 ? "last" : "true"));
    site.cluster.send("orders", 1, change("c", 7, 1, at(70)));
    site.call("run");
    CHECK(site.ids() == "1; 4; 5; 6; 7");
    CHECK(site.query("SELECT total FROM sums") == "23");

    site.cluster.send("orders", 1, snapshot_row(1, 80, 20));
    CHECK_CONTAINS(site.call("run", 12).err, "a second time");
    CHECK(site.query("SELECT total FROM sums") == "23");
}

TEST_CASE("a truncate in one partition of several stops the run") {
    KafkaProject site(4);
    site.insert(1, 4, 4);
    site.call("run");
    site.cluster.send("orders", 2,
                      R"({"source":{"connector":"postgresql","schema":"shop","table":"orders"},"op":"t"})");
    CHECK_CONTAINS(site.call("run", 12).err, "have no order");
    CHECK(site.ids() == "1; 2; 3; 4");

    SUBCASE("unless it is suppressed") {
        site.tables = "{source: orders, suppress: [clear], schema: {key: [id], " + columns + "}}";
        site.call("run");
        CHECK(site.ids() == "1; 2; 3; 4");
    }
    SUBCASE("unless a table has all its rows in one") {
        site.source = ", partitioned_by: table";
        site.cluster.send("orders", 2, change("c", 6, 1));
        site.call("run");
        CHECK(site.ids() == "6");
    }
}

TEST_CASE("a child that comes before its parent is applied") {
    KafkaProject site;
    site.cluster.create("parents", 1);
    site.topics = "orders, parents";
    SUBCASE("with an entry for each") {
        site.tables = copy + ", {source: parents, schema: {key: [id], " + columns + "}}";
    }
    SUBCASE("under a glob") {
        site.tables = "{source: '*'}";
    }
    site.query(
        "CREATE TABLE parents (id integer PRIMARY KEY, n integer);"
        "CREATE TABLE orders (id integer PRIMARY KEY, n integer REFERENCES parents)");
    const auto send_parent = [&](const char* op) {
        std::string parent = change(op, 7, 0);
        site.cluster.send("parents", 0, parent.replace(parent.find("orders"), 6, "parents"));
        site.call("run");
    };
    site.cluster.send("orders", 0, change("c", 1, 7));
    site.call("run");
    send_parent("c");
    CHECK(site.query("SELECT orders.id FROM orders JOIN parents ON parents.id = orders.n") == "1");
    send_parent("d");
    CHECK(site.query("SELECT count(*) FROM parents") == "0");
}

}  // namespace kafka_test::order
