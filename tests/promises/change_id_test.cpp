#ifdef ROWHOOK_WITH_KAFKA
#include "../sources/kafka/project.hpp"

TEST_CASE("equal messages at one place in two partitions have change ids of their own") {
    kafka_test::KafkaProject site(2);
    site.tables = "{source: orders, columns: {change: {journal: change_id}}, schema: {" + kafka_test::columns + "}}";
    for (const int partition : {0, 1}) site.cluster.send("orders", partition, kafka_test::change("c", 1, 1));
    site.call("run");
    CHECK(site.query("SELECT count(*), count(DISTINCT change) FROM orders") == "2|2");
}
#endif
