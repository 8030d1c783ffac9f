#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "project.hpp"

namespace {

/// Public files, and the result that their SOURCES.md gives. A result that starts with `!` is a stop whose message has
/// the rest.
struct Case {
    std::vector<std::string> files;
    std::string entries;
    std::string query;
    std::string result;
    std::string setup;
};

const std::string products =
    "schema: " + script::definition("id integer, name varchar(255), description varchar(512), weight real");
const std::string all_products = "SELECT id, name, description, round(weight, 4) FROM t ORDER BY 1";
const std::string drill_bits = "103|12-pack drill bits|12-pack of drill bits with sizes ranging from #40 to #3|0.8";
const std::string common_products =
    "104|hammer|12oz carpenter's hammer|0.75; 105|hammer|14oz carpenter's hammer|0.875; "
    "106|hammer|18oz carpenter hammer|1.0; 107|rocks|box of assorted rocks|5.1; "
    "108|jacket|water resistent black wind breaker|0.1; 109|spare tire|24 inch spare tire|22.2; "
    "110|jacket|new water resistent white wind breaker|0.5";
const std::string table_a = "101|scooter|Small 2-wheel scooter|3.14; 102|car battery|12V car battery|8.1; " +
                            drill_bits + "; " + common_products;
const std::string table_b = "101|scooter|Small 2-wheel scooter|5.17; " + common_products;
const std::string table_c =
    "102|car battery|12V car battery|8.1|NULL|NULL; " + drill_bits +
    "|18|NULL; 104|hammer|12oz carpenter's hammer|0.75|24|NULL; "
    "105|hammer|14oz carpenter's hammer|0.875|NULL|Beijing; 107|rocks|box of assorted rocks|5.3|NULL|NULL";
const std::string grown_products = "SELECT id, name, description, round(weight, 4), age, address FROM t ORDER BY 1";
const std::string all_types =
    "SELECT _numeric, _fixed, _date, _datetime, _datetime3, _datetime6, _datetime_p, _datetime_p2, _time, _year, "
    "CAST(_varbin AS text), _json, _enum, _set, _timestamp, _timestamp0, hex(_bin) FROM t WHERE _id = 1";
const std::string table_e =
    "12345.110|123456789876543212345678987654321.110|2023-03-23|2023-03-23 14:30:05|2023-03-23 14:30:05.123|"
    "2023-03-23 14:30:05.123456|2023-03-24 14:30:00|2023-03-24 14:30:05.12|10:13:23|2023|more bytes|{\"a\": \"b\"}|"
    "value1|a,b|";

std::string into_t(const std::string& keys) {
    return "{source: '*', target: t, " + keys + "}";
}

std::vector<std::string> numbered(const std::string& lead, int last) {
    std::vector<std::string> files;
    for (int number = 1; number <= last; ++number) files.push_back(fmt::format("paimon/{}-{}.txt", lead, number));
    return files;
}

// clang-format off
const std::vector<Case> cases{
    {{"flink/debezium-data-schema-include.txt"}, into_t("key: [id]"), all_products, table_a},
    {{"flink/debezium-postgres-data-schema-include.txt"}, into_t("key: [id]"), all_products, table_a},
    {{"flink/debezium-data-schema-exclude.txt"}, into_t(products), all_products, table_a},
    {{"flink/debezium-data-schema-exclude.txt"}, into_t("key: [id]"), "", "!rowhook init"},
    {{"flink/debezium-postgres-data-schema-exclude.txt"}, into_t(products), all_products, table_a},
    {{"flink/debezium-postgres-data-replica-identity.txt"}, into_t(products), "", "!replica identity"},
    {{"flink/ogg-data.txt"}, into_t(products), all_products, table_a},
    {{"flink/maxwell-data.txt"}, into_t(products), all_products, table_b},
    {{"flink/canal-data.txt"}, into_t(""), all_products, table_b},
    {{"flink/canal-data-filter-table.txt"}, "{source: product, target: t}", all_products, table_b},
    {{"flink/canal-data-filter-table.txt"}, "{source: 'mydb.*'}",
     "SELECT order_number, quantity FROM orders WHERE order_number < 10003; SELECT max(order_number), count(*) FROM orders; "
     "SELECT min(id), max(id), count(*) FROM project", "10001|3; 10004|3; A101|A109|9"},
    {numbered("debezium/schemaevolution/debezium-data", 3), into_t("new_columns: add, " + products), grown_products, table_c},
    {numbered("maxwell/schemaevolution/maxwell-data", 3), into_t("new_columns: add, " + products), grown_products, table_c},
    {numbered("ogg/schemaevolution/ogg-data", 3), into_t("new_columns: add, " + products), grown_products, table_c},
    {{"paimon/maxwell/schemaevolution/maxwell-data-4.txt"}, into_t("new_columns: add, " + products),
     "SELECT id, weight FROM t ORDER BY 1", "103|NULL; 104|0.75"},
    {numbered("debezium/schema/schemaevolution/debezium-data", 4), into_t("key: [id], new_columns: add"),
     "SELECT id, round(weight, 4), age FROM t ORDER BY 1", "101|3.14|NULL; 103|0.8|18; 104|0.75|24; 105|0.875|24"},
    {{"paimon/debezium/schema/schemaevolution/debezium-data-with-delete.txt"}, into_t(products), "", "!RHMISS"},
    {{"paimon/debezium/schema/alltype/debezium-data-1.txt"}, into_t("key: [pt, _id]"), all_types + "; SELECT _big_decimal FROM t",
     table_e + "2023-03-23 22:00:10.123456+00:00|2023-03-23 07:10:00+00:00|62797465730000000000; "
               "2222222222222222300000001111.1234567890"},
    {{"paimon/canal/alltype/canal-data.txt"}, into_t("key: [pt, _id]"), all_types + "; SELECT pt, _serial, _date FROM t WHERE _id = 2",
     table_e + "2023-03-23 15:00:10.123456|2023-03-23 00:10:00|62797465730000000000; 2.2|50000000000|NULL"},
    {numbered("canal/schemaevolution/canal-data", 5), into_t("key: [pt, _id], new_columns: add"),
     "SELECT pt, _id, v1, v2, v3, CAST(v4 AS text), v5 FROM t ORDER BY 2",
     "1|1|one|NULL|NULL|NULL|NULL; 1|2|second|NULL|NULL|NULL|NULL; 2|3|three|30000000000|NULL|NULL|NULL; "
     "2|4|four|NULL|NULL|four.bin.long|4.00000000004; 1|6|six|60|NULL|NULL|NULL; 2|7|seven|70000000000|NULL|NULL|NULL; "
     "2|8|very long string|80000000000|NULL|NULL|NULL; 1|9|nine|90000000000|99999.999|nine.bin.long|9.00000000009"},
    {numbered("canal/schemaevolutionmultiple/canal-data", 2), into_t("new_columns: add"), "SELECT * FROM t ORDER BY 1",
     "1|one|10|string_1|NULL|NULL|NULL|NULL; 2|long_string_two|2000000000000|string_2|20|20.5|20.002|test_2"},
    {{"paimon/canal/nonpk/canal-data-1.txt"}, into_t(""), "SELECT * FROM t", "five|50; five|50"},
    {{"paimon/canal/event/event-row.txt", "paimon/canal/event/event-insert.txt", "paimon/canal/event/event-update.txt",
      "paimon/canal/event/event-delete.txt"}, into_t("new_columns: add"),
     "SELECT _id, pt, v1, v2, v3, CAST(v4 AS text), round(v5, 4) FROM t ORDER BY 1",
     "2|1|second|NULL|NULL|NULL|NULL; 4|2|four|NULL|NULL|NULL|NULL; 9|1|nine|90000000000|99999.999|nine.bin|9.9"},
    {{"wal2json/savepoint.v1.json"}, "{source: xpto}", "SELECT group_concat(a) FROM xpto", "1,2,3,4,5,8"},
    {{"wal2json/specialvalue.v1.json"}, "{source: xpto}", "SELECT a, b, substr(c, 1, 12), round(d, 3) FROM xpto",
     "1|1|test1|NULL; 2|0|test2|NULL; 3|NULL|null|NULL; 4|1|valid: ' \" \\|123.456"},
    {{"wal2json/truncate.v1.json"}, "{source: '*'}", "SELECT * FROM table_truncate_1; SELECT * FROM table_truncate_3",
     "1|test1; 2|test2; 3|test3"},
    {{"wal2json/truncate.v2.json"}, "{source: '*'}", "SELECT * FROM table_truncate_1; SELECT * FROM table_truncate_3",
     "1|test1; 3|test3"},
};

const std::string three_tables = "{source: table_with_pk, key: [b, c, d]}, {source: table_with_unique, key: [g, n]}, {source: '*'}";
const std::string second_row = "INSERT INTO {0} SELECT 2, 4, 5, 6, e, f, {1}, h, i, j, k, l, m, 1, o, p FROM table_without_pk";
const std::string unique_rows = "UPDATE table_with_unique SET n = 0; " + fmt::format(fmt::runtime(second_row), "table_with_unique", "4.56");
const std::string counts = "SELECT count(*) FROM table_with_pk; SELECT count(*) FROM table_without_pk; SELECT count(*) FROM table_with_unique";

/// For both versions. `setup` runs after the first of two files.
const std::vector<Case> wal2json_cases{
    {{"insert1"}, three_tables, counts + R"(; SELECT e, h, k, l, m, o FROM table_with_pk; SELECT * FROM "test "" with 'quotes'")",
     R"(1; 1; 1; 3.540|teste     |001110010101010|2013-11-02 17:30:52|2013-02-04|{ "a": 123 }; 1|2|3)"},
    {{"insert1", "update1"}, three_tables, "SELECT b, c, d, round(f, 3) FROM table_with_pk", "-1|2|3|-876.563"},
    {{"insert1", "update3"}, three_tables,
     "SELECT round(x.f, 3), round(y.f, 3), round(z.f, 3) FROM table_with_pk x, table_without_pk y, table_with_unique z",
     "-876.563|-876.563|-876.563"},
    {{"insert1", "update4"}, three_tables, "SELECT c, g FROM table_with_unique ORDER BY a", "-2|1.23; 5|-4.56", unique_rows},
    {{"insert1", "delete1"}, three_tables, counts, "0; 1; 1"},
    {{"insert1", "delete3"}, three_tables, counts, "0; 0; 0", fmt::format(fmt::runtime(second_row), "table_with_pk", "g")},
    {{"insert1", "delete4"}, three_tables, counts, "1; 1; 0", unique_rows},
    {{"pk"}, "{source: '*'}", "SELECT a FROM w2j_pk_with_pk; SELECT a FROM w2j_pk_with_ri; SELECT a FROM w2j_pk_without_pk", "123"},
    {{"numeric_data_types_as_string"}, "{source: '*'}", "SELECT d FROM table_integer; SELECT c FROM table_decimal",
     "9223372036854775807; -9223372036854775808; NULL; NULL; NaN; 1234567890987654321.1234567890987654321; "
     "-1234567890987654321.1234567890987654321"},
    {{"message"}, "{source: '*'}", "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'rowhook%' "
                                   "AND name NOT LIKE 'sqlite%'", "0"},
};
// clang-format on

std::vector<Case> all_cases() {
    std::vector<Case> all = cases;
    for (const int version : {1, 2}) {
        for (Case both : wal2json_cases) {
            for (std::string& file : both.files) file = fmt::format("wal2json/{}.v{}.json", file, version);
            all.push_back(both);
        }
    }
    return all;
}

void check_case(const Case& test, const std::string& folder, bool one_run_a_file) {
    INFO(test.files.back(), ", one run a file: ", one_run_a_file);
    StreamProject site;
    site.tables(test.entries, "source: {type: spool, path: inbox}");
    for (std::size_t index = 0; index < test.files.size(); ++index) {
        if (index > 0 && one_run_a_file) CHECK_STATUS(site.run(), 0);
        if (index == 1 && !test.setup.empty()) site.sql(test.setup);
        site.write(fmt::format("inbox/{}.json", index), harness::read_file(folder + "/" + test.files[index]));
    }
    const harness::Finished finished = site.run();
    if (test.result.starts_with('!')) {
        // A table with no types is refused before the start.
        CHECK_REFUSED(finished, test.result == "!rowhook init" ? 8 : 12, test.result.substr(1));
        return;
    }
    CHECK_STATUS(finished, 0);
    if (finished.status == 0) CHECK(site.sql(test.query) == test.result);
}

}  // namespace

TEST_CASE("every public file gives its stated result") {
    const auto folder = harness::public_data("");
    if (!folder) return;
    std::set<std::string> covered;
    for (const Case& test : all_cases()) {
        if (test.setup.empty()) check_case(test, *folder, false);
        if (test.files.size() > 1) check_case(test, *folder, true);
        covered.insert(test.files.begin(), test.files.end());
    }
    for (const auto& item : std::filesystem::recursive_directory_iterator(*folder)) {
        if (!harness::is_event_file(item.path())) continue;
        CHECK_MESSAGE(covered.contains(std::filesystem::relative(item.path(), *folder)), item.path().string());
    }
}

TEST_CASE("updates with no before image apply by key") {
    const auto path = harness::public_data("flink/debezium-postgres-data-replica-identity.txt");
    if (!path) return;
    StreamProject site;
    site.tables(into_t("on_error: skip, " + products));
    site.changes(harness::read_file(*path));
    CHECK_REFUSED(site.run(), 4, "changes.jsonl:16");
    CHECK(site.sql(all_products) == table_a + "; 111|scooter|Big 2-wheel scooter |5.17");
}
