#include <filesystem>

#include "cli/init/infer_schema.hpp"
#include "rig.hpp"

using rig::cell;
using rig::Rig;

namespace {

void run_typed(Rig& rig, const std::string& path) {
    rig.rule().source = "*";
    rig.files().path = path;
    rig.run();
}

}  // namespace

TEST_CASE("every public file decodes under the definitions that a survey finds") {
    const auto folder = harness::public_data("");
    if (!folder) return;
    int files = 0;
    for (const auto& item : std::filesystem::recursive_directory_iterator(*folder)) {
        if (!harness::is_event_file(item.path())) continue;
        ++files;
        Rig rig("");
        rig.files().path = item.path().string();
        INFO(rig.files().path);
        const rh::InferredSchema inferred = rh::infer_schema(rig.files().path, rh::Format::Auto, {});
        CHECK(inferred.unreadable == 0);
        CHECK(inferred.format != rh::Format::Auto);
        rig.pipeline.tables.clear();
        std::size_t expected = 0;
        for (const rh::InferredTable& found : inferred.tables) {
            rig.pipeline.tables.push_back({.source = found.table.qualified_name(), .schema = found.table});
            if (!found.table.columns.empty()) expected += found.changes;
        }
        rig.run();
        for (const rh::Change& change : rig.changes) {
            CHECK_MESSAGE(!change.rejection, rh::describe(change.rejection->failure));
            if (change.operation <= rh::Operation::Clear) --expected;
        }
        CHECK(expected == 0);
    }
    CHECK(files > 60);
}

TEST_CASE("the rows with every MySQL type have their stated values") {
    const auto debezium = harness::public_data("paimon/debezium/schema/alltype/debezium-data-1.txt");
    const auto canal = harness::public_data("paimon/canal/alltype/canal-data.txt");
    if (!debezium || !canal) return;
    Rig first("");
    Rig second("");
    run_typed(first, *debezium);
    run_typed(second, *canal);
    const rh::Change& from_debezium = first.changes.at(1);
    const rh::Change& from_canal = second.changes.at(0);
    const std::pair<const char*, const char*> same[] = {
        {"pt", "1.1"},
        {"_numeric", "12345.110"},
        {"_fixed", "123456789876543212345678987654321.110"},
        {"_date", "2023-03-23"},
        {"_datetime", "2023-03-23 14:30:05"},
        {"_datetime3", "2023-03-23 14:30:05.123"},
        {"_datetime6", "2023-03-23 14:30:05.123456"},
        {"_datetime_p", "2023-03-24 14:30:00"},
        {"_datetime_p2", "2023-03-24 14:30:05.12"},
        {"_time", "10:13:23"},
        {"_year", "2023"},
        {"_varbin", "x6d6f7265206279746573"},
        {"_json", R"({"a": "b"})"},
        {"_enum", "value1"},
        {"_set", "a,b"},
    };
    for (const auto& test : same) {
        CHECK(cell(from_debezium, test.first) == test.second);
        CHECK(cell(from_canal, test.first) == test.second);
    }
    CHECK(cell(from_debezium, "_big_decimal") == "2222222222222222300000001111.1234567890");
    CHECK(cell(from_debezium, "_timestamp") == "2023-03-23 22:00:10.123456+00:00");
    CHECK(cell(from_debezium, "_timestamp0") == "2023-03-23 07:10:00+00:00");
    CHECK(cell(from_debezium, "_bin") == "x62797465730000000000");
    CHECK_CONTAINS(cell(from_debezium, "_point"), "AQEAAAAAAAAAAADwPwAAAAAAAPA/");
    CHECK(cell(from_canal, "_timestamp") == "2023-03-23 15:00:10.123456");
    CHECK(cell(from_canal, "_bin") == "x62797465730000000000");
    CHECK(cell(from_canal, "_point") == "x000000000101000000000000000000f03f000000000000f03f");
    CHECK(cell(second.changes.at(1), "_serial") == "50000000000");
    CHECK(from_canal.table->key == std::vector<std::string>{"_id"});
}

TEST_CASE("a timestamp in the Postgres style tells the order of the date beside it") {
    const auto path = harness::public_data("wal2json/insert1.v1.json");
    if (!path) return;
    Rig rig("");
    run_typed(rig, *path);
    CHECK(cell(rig.changes.at(0), "m") == "2013-02-04");
    CHECK(rig.changes[0].table->key.empty());
}

TEST_CASE("a survey lists the columns that it cannot be sure of") {
    Rig rig;
    rig.run_fresh(
        rig::debezium("c", "null",
                      R"({"id":1,"name":"Anna","amount":"AIA=","both":"1234","at":1709211900250,"none":null})") +
        "oops\n");
    const rh::InferredSchema inferred = rh::infer_schema(rig.files().path, rh::Format::Auto, {});
    std::string doubted;
    for (const rh::ColumnDoubt& doubt : inferred.tables.at(0).doubts) doubted += doubt.column + " ";
    CHECK(doubted == "amount both at none ");
    CHECK(inferred.format == rh::Format::Debezium);
    CHECK(inferred.first_unreadable.place == "changes.jsonl:2");
}
