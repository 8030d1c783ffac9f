#include "sources/kafka/project.hpp"

TEST_CASE("shadow and verify read a topic, and move neither a bookmark nor the group") {
    kafka_test::KafkaProject site(3);
    site.source = ", group: readers";
    const std::string entry = "{source: orders, refresh: {csv: orders.csv}, schema: {key: [id], " + kafka_test::columns;
    site.tables = entry + "}, exits: [{stock: filter, params: {where: id < 6}}]}";
    site.call("check");
    const std::string with = "--with=" + site.folder.write("other.yaml", site.folder.read("shop.yaml"));
    site.tables = entry + "}}";
    site.insert(1, 3, 3);
    site.call("run");
    const std::string bookmarks = site.bookmarks();
    const std::int64_t offset = site.cluster.group_offset("readers", "orders", 0);

    site.insert(4, 7, 3);
    CHECK_CONTAINS(site.call("shadow", 4, with).out, "4 changes compared, 2 with another result");
    site.folder.write("orders.csv", "id,n\n1,1\n2,1\n3,1\n4,1\n5,1\n6,1\n7,1\n");
    site.query("DELETE FROM orders WHERE id = 2");
    CHECK_CONTAINS(site.call("verify", 4, "--repair").out, "1 difference in 1 table, 1 repaired");
    CHECK(site.bookmarks() == bookmarks);
    CHECK(site.cluster.group_offset("readers", "orders", 0) == offset);
    CHECK_CONTAINS(site.call("run").out, "4 changes read");
}
