#include "formats/stored_change.hpp"
#include "refreshed.hpp"

namespace {

/// A file with one column, `v`.
Refreshed read_column(const std::string& type, const std::vector<std::string>& texts,
                      const rh::CsvConfig& dialect = {}) {
    std::string content = "v\n";
    for (const std::string& text : texts) content += "\"" + text + "\"\n";
    return read_csv({"v " + type}, content, dialect);
}

}  // namespace

TEST_CASE("a value with one reading is read in any spelling") {
    const std::vector<std::array<std::string, 3>> cases = {
        {"decimal", "1,5", "1.5"},
        {"decimal", "0,123", "0.123"},
        {"decimal", "1234,567", "1234.567"},
        {"decimal", "1.234", "1.234"},
        {"decimal", "-1,234.5", "-1234.5"},
        {"decimal", "1.234.567,8", "1234567.8"},
        {"decimal", "\u22121\u202F234,5", "-1234.5"},
        {"decimal", "1'234.5", "1234.5"},
        {"decimal", "(1,234.5)", "-1234.5"},
        {"decimal", "0,75-", "-0.75"},
        {"decimal", "NaN", "NaN"},
        {"double", "1,5E-3", "0.0015"},
        {"bigint", "12,34,567", "1234567"},
        {"bigint", " 1 000 ", "1000"},
        {"bigint", "9007199254740993", "9007199254740993"},
        {"boolean", " Yes", "1"},
        {"binary", "\\x6162", "ab"},
        {"date", "29/02/2024", "2024-02-29"},
        {"date", "2/29/2024 0:00", "2024-02-29"},
        {"date", "4.4.2024", "2024-04-04"},
        {"date", "2024/3/4", "2024-03-04"},
        {"date", "20240304", "2024-03-04"},
        {"date", "04-MAR-2024", "2024-03-04"},
        {"date", "Monday, March 4th, 2024", "2024-03-04"},
        {"timestamp", "-infinity", "-infinity"},
        {"timestamp", "2024-03-04 12:05 AM", "2024-03-04 00:05:00"},
        {"timestamp", "29.02.2024 13:05:00,25", "2024-02-29 13:05:00.25"},
        {"timestamptz", "Mar 4, 2024, 1:05:09 PM +01:00", "2024-03-04 12:05:09+00:00"},
        {"time", "12:30 pm", "12:30:00"},
    };
    for (const std::array<std::string, 3>& item : cases) {
        INFO(item[1]);
        CHECK(read_column(item[0], {item[1]}).rows == item[2]);
    }
}

TEST_CASE("a value that does not fit rejects its row, and is not in the message") {
    const std::vector<std::array<std::string, 3>> cases = {
        {"decimal", "1,23,4", "not a number"},      {"decimal", "12 34", "not a number"},
        {"decimal", "$5", "not a number"},          {"decimal(4,1)", "1,25", "after the point"},
        {"bigint", "1.23457E+11", "spreadsheet"},   {"bigint", "N/A", "null_text"},
        {"date", "30/02/2024", "not of this type"}, {"date", "13/04/24", "four digits"},
        {"date", "45355", "four digits"},           {"date", "13/04/2024 10:00", "not of this type"},
        {"time", "13:00 PM", "not of this type"},   {"binary", "6162", "`encoding`"},
    };
    for (const std::array<std::string, 3>& item : cases) {
        INFO(item[1]);
        const Refreshed result = read_csv({"id bigint", "v " + item[0]}, "id;v\n1;" + item[1]);
        REQUIRE(result.rows == "!RHDATA@t.csv:2");
        const std::string message = rh::describe(result.rejections[0].failure);
        CHECK_CONTAINS(message, "column v");
        CHECK_CONTAINS(message, item[2]);
        CHECK_LACKS(message, item[1]);
    }
}

TEST_CASE("a setting, or another value of the column, settles two readings") {
    CHECK(read_column("date", {"03/04/2024"}, {.date_order = "mdy"}).rows == "2024-03-04");
    CHECK(read_column("date", {"03/04/2024", "4/13/2024"}, {.date_order = "dmy"}).rows ==
          "2024-04-03; !RHDATA@t.csv:3");
    CHECK(read_column("date", {"03/04/2024", "13/04/2024"}).rows == "2024-04-03; 2024-04-13");
    CHECK(read_column("date", {"04/13/2024", "03/04/2024"}).rows == "2024-04-13; 2024-03-04");
    CHECK(read_column("decimal", {"1,234", "1.234"}, {.decimal_mark = ','}).rows == "1.234; 1234");
    CHECK(read_csv({"v bigint", "w decimal"}, "v;w\n12.000;1,5\n").rows == "12000|1.5");
    CHECK(read_column("decimal", {"1,234", "2.5"}).rows == "1234; 2.5");
    CHECK(read_column("decimal", {"1.234", "2,5"}).rows == "1234; 2.5");
}

TEST_CASE("two readings that nothing settles stop the refresh and name the setting") {
    const std::vector<std::array<std::string, 4>> cases = {
        {"date", "v,w\n03/04/2024,1\n", "t.csv:2", "date_order"},
        {"date", "v,w\n03/04/2024,1\n13/04/2024,1\n04/13/2024,1\n", "t.csv:4", "date_order"},
        {"decimal", "v,w\n5,1\n\"1,234\",1\n", "t.csv:3", "decimal_mark"},
        {"decimal", "v,w\n1.234,1\n\"1,234\",1\n", "t.csv:3", "decimal_mark"},
        {"decimal", "v,w\n1.234,\"1,5\"\n", "t.csv:2", "decimal_mark"},
        {"decimal", "v;w\n1.234;1\n", "t.csv:2", "decimal_mark"},
        {"bigint", "v,w\n1.000,1\n", "t.csv:2", "decimal_mark"},
    };
    for (const std::array<std::string, 4>& item : cases) {
        INFO(item[1]);
        const rh::Failure failure = harness::failure_of([&] { read_csv({"v " + item[0], "w decimal"}, item[1]); });
        CHECK(failure.fault == rh::Fault::Fatal);
        CHECK(failure.place == item[2]);
        CHECK_CONTAINS(failure.cause, "column v");
        CHECK_CONTAINS(failure.advice, item[3]);
    }
}

TEST_CASE("a rejected row replays with the values that the file meant") {
    const Refreshed result = read_csv({"id bigint", "name varchar(2)", "day date"},
                                      "id;name;day\n1.234;long;3/4/2024\n", {.decimal_mark = ',', .date_order = "dmy"});
    const rh::PipelineConfig wider = map_with({"id bigint", "name text", "day date"});
    rh::Catalog catalog(wider, {});
    rh::Batch batch;
    rh::restore_change(result.rejections.at(0).stored, catalog, batch);
    CHECK(as_text(batch.changes.at(0)) == "1234|long|2024-04-03");
}
