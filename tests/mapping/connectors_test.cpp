// The shapes of each connector's events: how they name transactions and tables.

#include <fmt/core.h>

#include "project.hpp"

namespace connectors_test {
namespace {

const std::string definition = "schema: {key: [id], columns: [{name: id, type: bigint}, {name: v, type: text}]}";

std::string insert_from(const std::string& source, int id, const std::string& more = "") {
    return fmt::format(R"({{"op":"c","before":null,"after":{{"id":{},"v":"a"}},"source":{{{}}}{}}})", id, source,
                       more) +
           "\n";
}

std::string in_database(const std::string& database, int id) {
    return insert_from(R"("connector":"sqlserver","db":")" + database + R"(","schema":"dbo","table":"t")", id);
}

std::string goldengate_in_database(const std::string& database, int id) {
    return fmt::format(R"({{"table":"{}.dbo.t","op_type":"I","after":{{"id":{},"v":"a"}}}})", database, id) + "\n";
}

}  // namespace

TEST_CASE("connectors: SQL Server's and Db2's transactions are told apart by their whole LSN") {
    for (const std::string connector : {"sqlserver", "db2"}) {
        for (const bool has_metadata : {true, false}) {
            INFO(connector, has_metadata);
            StreamProject site;
            site.tables("{source: t, " + definition + "}", "on_error: skip\nerror_unit: transaction");
            const auto insert = [&](int id, int transaction) {
                const std::string lsn = fmt::format("00000031:00000a1{}:0003", transaction);
                return insert_from(
                    fmt::format(R"("connector":"{}","schema":"dbo","table":"t","commit_lsn":"{}")", connector, lsn), id,
                    has_metadata ? R"(,"transaction":{"id":")" + lsn + "\"}" : "");
            };
            site.changes(insert(1, 0) + insert(2, 1) + insert(3, 2) + insert(1, 2) + insert(4, 3));
            CHECK_STATUS(site.run(), 4);
            CHECK(site.rows() == "1|a; 2|a; 4|a");
        }
    }
}

TEST_CASE("connectors: like-named tables of two databases do not merge, in one run or in two") {
    for (const auto insert : {in_database, goldengate_in_database}) {
        for (const std::string source : {"t", "dbo.t", "'*'"}) {
            for (const bool is_cut : {false, true}) {
                INFO(insert("east", 1), source, is_cut);
                StreamProject site;
                site.tables("{source: " + source + ", " + definition + "}");
                site.changes(insert("east", 1));
                if (is_cut) CHECK_STATUS(site.run(), 0);
                site.more_changes(insert("west", 2));
                const harness::Finished stopped = site.run();
                // The first run looks through the file for what a glob takes, and so stops before it starts.
                CHECK_STATUS(stopped, source == "'*'" && !is_cut ? 8 : 12);
                CHECK_CONTAINS(stopped.err, "east.dbo.t and west.dbo.t");
                if (is_cut) CHECK(site.rows() == "1|a");
            }
        }
    }
}

TEST_CASE("connectors: an entry, a glob and `except` can name the database") {
    const auto entry = [](const std::string& keys) { return "{source: " + keys + ", " + definition + "}"; };
    const std::pair<std::string, std::string> cases[] = {
        {entry("east.dbo.t"), "1|a; 3|a"},
        {entry("'east.dbo.*'"), "1|a; 3|a"},
        {entry("'*', except: ['west.*.*']"), "1|a; 3|a"},
        {entry("'*'") + ", " + entry("east.dbo.t, target: east"), "2|a; 4|a"},
        {entry("east.dbo.t, target: t") + ", " + entry("west.dbo.t, target: t"), "1|a; 2|a; 3|a; 4|a"},
        {entry("'dbo.*', target: t"), "1|a; 2|a; 3|a; 4|a"},
    };
    for (const auto& test : cases) {
        INFO(test.first);
        StreamProject site;
        site.tables(test.first);
        for (const int id : {1, 3}) {
            site.more_changes(in_database("east", id) + in_database("west", id + 1));
            CHECK_STATUS(site.run(), 0);
        }
        CHECK(site.rows() == test.second);
    }
}

TEST_CASE("connectors: an event of IBM i gets its table from the configuration, or from its schema part") {
    const std::string event = insert_from(R"("connector":"ibmi","db":"db name","receiver":"R1","sequence":"7")", 1);
    StreamProject site;
    const std::string entry = "{source: LIB.ORDERS, target: t, " + definition + "}";
    site.tables(entry, "on_error: error_table");
    site.changes(event);
    const harness::Finished held = site.run();
    CHECK_STATUS(held, 4);
    CHECK_CONTAINS(held.err, "the source's `table`");

    site.changes(event + R"({"schema":{"name":"as400.LIB.ORDERS.Envelope","fields":[]},"payload":)" +
                 insert_from(R"("connector":"ibmi")", 2) + "}\n");
    site.run();
    CHECK(site.rows() == "2|a");
    site.tables(entry, "source: {type: file, path: changes.jsonl, table: LIB.ORDERS}");
    CHECK_STATUS(site.rowhook("errors replay CONFIG --force"), 0);
    CHECK(site.rows() == "1|a; 2|a");
}

TEST_CASE("connectors: flattened events apply") {
    const std::string typed =
        R"({"schema":{"type":"struct","name":"pg.shop.t.Value","fields":[{"field":"id","type":"int64"},)"
        R"({"field":"v","type":"string"}]},"payload":)";
    const std::pair<std::string, std::string> cases[] = {
        {"",
         R"({"id":1,"v":"a","__op":"c","__table":"t","__source_ts_ms":5}{"id":2,"v":"b","__op":"r","__table":"t"})"
         R"({"id":1,"v":"c","__op":"u","__table":"t"}{"id":2,"v":"","__op":"d","__table":"t","__deleted":"true"}null)"},
        {", table: t",
         R"({"id":1,"v":"a","__deleted":"false"}{"id":2,"v":"b","__deleted":"false"})"
         R"({"id":1,"v":"c","__deleted":"false"}{"id":2,"v":null,"__deleted":"true"}{"id":9,"__deleted":"true"})"},
        {", table: t, format: flattened", R"({"id":1,"v":"a"}{"ts_ms":5}{"id":1,"v":"c"})"},
        {"", typed + R"({"id":1,"v":"a"}})" + "\n" + typed + R"({"id":1,"v":"c"}})"},
    };
    for (const auto& test : cases) {
        INFO(test.second);
        StreamProject site;
        site.tables("{source: t, " + definition + "}", "source: {type: file, path: changes.jsonl" + test.first + "}");
        site.changes(test.second + "\n");
        CHECK_STATUS(site.run(), 0);
        CHECK(site.rows() == "1|c");
    }
}

TEST_CASE("connectors: a flattened row keeps columns that are named like the parts of an event") {
    StreamProject site;
    site.sql("CREATE TABLE t (id integer PRIMARY KEY, op text, payload text, source text, status text, __own text)");
    site.tables("{source: t}", "source: {type: file, path: changes.jsonl, table: t, format: flattened}");
    site.changes(R"({"id":1,"op":"d","payload":null,"source":"s","status":"BEGIN","__own":"o"})"
                 "\n");
    CHECK_STATUS(site.run(), 0);
    CHECK(site.rows() == "1|d|NULL|s|BEGIN|o");
}

TEST_CASE("connectors: a flattened row that may be an update is not added to sums") {
    StreamProject site;
    site.tables("{source: t, " + definition + ", mapping: summarize, key: [v], count: n}");
    site.changes(R"({"id":1,"v":"a","__table":"t","__deleted":"false"})"
                 "\n");
    const harness::Finished stopped = site.run();
    CHECK_STATUS(stopped, 12);
    CHECK_CONTAINS(stopped.err, "send whole events");
}

TEST_CASE("connectors: GoldenGate's messages apply inside `schema` and `payload`") {
    StreamProject site;
    site.tables("{source: t, " + definition + "}");
    for (const std::string message :
         {R"("op_type":"I","after":{"id":1,"v":"a"})", R"("op_type":"U","before":{"id":1},"after":{"id":1,"v":"b"})"}) {
        site.more_changes(R"({"schema":{"type":"struct","name":"S.t","fields":[{"field":"after","type":"struct"}]},)"
                          R"("payload":{"table":"S.t","op_ts":"2024-01-01 00:00:00.000000",)" +
                          message + "}}\n");
    }
    CHECK_STATUS(site.run(), 0);
    CHECK(site.rows() == "1|b");
}

}  // namespace connectors_test
