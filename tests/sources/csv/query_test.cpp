#include "drivers/list.hpp"
#include "harness/sqlite.hpp"
#include "refreshed.hpp"

namespace {

Refreshed read_query(const std::vector<std::string>& columns, const std::string& query) {
    const harness::Scratch scratch;
    harness::sqlite(scratch.path("old.db"),
                    "CREATE TABLE t (ID INTEGER, name TEXT, price REAL);"
                    "INSERT INTO t VALUES (1, '', 1.5), (2, 'b', 0.125), (3, NULL, NULL)");
    const rh::PipelineConfig map = map_with(columns);
    rh::Catalog catalog(map, {});
    const rh::RefreshConfig config{.place = "shop.yaml:9", .url = "sqlite:" + scratch.path("old.db"), .query = query};
    auto database = rh::open_target(rh::target_from_url(config.url, config.place), rh::Access::ReadOnly);
    return Refreshed(*rh::open_query_rows(std::move(database), config, catalog, 0));
}

}  // namespace

TEST_CASE("a query's rows conform to the definition, by name") {
    const Refreshed result =
        read_query({"id bigint", "name text", "price decimal(6,2)"}, "SELECT price, name, ID FROM t");
    CHECK(result.rows == "1||1.50; !RHDATA@query row 2; 3|NULL|NULL");
    CHECK(result.is_numbered);
}

TEST_CASE("without a definition the query gives the types") {
    CHECK(read_query({}, "SELECT * FROM t").rows == "1||1.5; 2|b|0.125; 3|NULL|NULL");
}

TEST_CASE("a wrong query is no failure of a row") {
    for (const char* query : {"SELECT * FROM gone", "SELECT name FROM t", "SELECT id, id FROM t"}) {
        const rh::Failure failure = harness::failure_of([&] { read_query({"id bigint", "name text"}, query); });
        CHECK(failure.fault == rh::Fault::Usage);
        CHECK(failure.place == "shop.yaml:9");
    }
    const char* overflows = "SELECT CASE id WHEN 3 THEN abs(-9223372036854775805 - id) ELSE id END AS id FROM t";
    CHECK(harness::failure_of([&] { read_query({"id bigint"}, overflows); }).fault != rh::Fault::Row);
}
