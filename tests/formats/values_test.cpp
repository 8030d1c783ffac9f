#include "rig.hpp"

using rig::debezium;
using rig::Rig;

namespace {

/// The value of `v` in the one change, or the code of its failure.
std::string outcome(Rig& rig, const std::string& content) {
    rig.run_fresh(content);
    REQUIRE(rig.changes.size() == 1);
    return rig.changes[0].rejection ? rig.failure().code : rig::cell(rig.changes[0], "v");
}

struct Case {
    std::string type;
    std::string json;
    std::string expected;
};

std::string wal2json(const Case& test) {
    return R"({"action":"I","schema":"s","table":"t","columns":[{"name":"v","type":")" + test.type + R"(","value":)" +
           test.json + "}]}";
}

}  // namespace

TEST_CASE("a bare Debezium value is read by the definition, or refused") {
    const Case cases[] = {
        {"decimal(12,2)", R"("/2o=")", "-1.50"},
        {"decimal(12,2)", R"("/w==")", "-0.01"},
        {"decimal(12,2)", R"("AIA=")", "1.28"},
        {"decimal(12,2)", R"("12.5")", "12.50"},
        {"decimal(12,2)", R"("-123")", "-123.00"},
        {"decimal(12,2)", R"("1234")", "RHDATA"},
        {"decimal(12,2) as digits", R"("1234")", "1234.00"},
        {"decimal(12,2) as base64", R"("1234")", "-26588.24"},
        {"decimal", R"("AIA=")", "RHDATA"},
        {"decimal", R"({"scale":3,"value":"/2o="})", "-0.150"},
        {"decimal", R"({"scale":0,"value":")" + std::string(1'000'000, 'Q') + R"("})", "RHDATA"},
        {"decimal(12,2)", '"' + std::string(1'000'000, 'Q') + '"', "RHDATA"},
        {"decimal", R"("NEGATIVE_INFINITY")", "-Infinity"},
        {"decimal(38,2)", "123456789012345678901234567890123456.78", "123456789012345678901234567890123456.78"},
        {"decimal(12,2)", "1.005", "RHDATA"},
        {"bigint", "9007199254740993", "9007199254740993"},
        {"bigint", R"("abcd")", "RHDATA"},
        {"double", R"("NaN")", "NaN"},
        {"real", "3.140000104904175", "3.14"},
        {"boolean", "true", "1"},
        {"boolean", "0", "0"},
        {"date", "-1", "1969-12-31"},
        {"date", "-2147472692", "infinity"},
        {"date", R"("2017-09-15Z")", "2017-09-15"},
        {"time(3)", "86400000", "24:00:00"},
        {"time(6)", "-1500000", "-00:00:01.5"},
        {"timestamp(3)", "1709211900250", "2024-02-29 13:05:00.25"},
        {"timestamp(6)", "1709211900250", "1970-01-20 18:46:51.90025"},
        {"timestamp", "1709211900250", "RHDATA"},
        {"timestamp(2)", "1709211900251", "RHDATA"},
        {"timestamp as seconds", "-1", "1969-12-31 23:59:59"},
        {"timestamp(6)", "-9223372036832400000", "-infinity"},
        {"timestamptz", R"("2024-02-29T14:05:00+01:00")", "2024-02-29 13:05:00+00:00"},
        {"timestamp", R"({"year":2024,"month":2,"day":29,"hour":1,"minute":2,"second":3,"nanos":500000000})",
         "2024-02-29 01:02:03.5"},
        {"time", R"({"hour":1,"minute":2,"second":3,"picoseconds":250000000000,"precision":6})", "01:02:03.25"},
        {"timestamp", R"({"year":null,"specialValue":"NEGATIVE_INFINITY","precision":6})", "-infinity"},
        {"interval", "90000000", "00:01:30"},
        {"interval", R"({"years":1,"months":2,"days":-3,"hours":4,"minutes":5,"seconds":6,"nanos":789000000})",
         "1 years 2 months -3 days +04:05:06.789"},
        {"interval", R"({"years":0,"months":0,"days":0,"hours":0,"minutes":0,"seconds":0,"nanos":-500000000})",
         "-00:00:00.5"},
        {"time(0)", R"({"months":0,"hours":838,"minutes":59,"seconds":59,"nanos":0,"precision":null})", "838:59:59"},
        {"binary", R"("AP8=")", "x00ff"},
        {"binary", R"("00ff")", "RHDATA"},
        {"binary as hex", R"("00ff")", "x00ff"},
        {"json", R"("null")", "null"},
        {"text", R"("ab\u0000cd")", std::string("ab\0cd", 5)},
        {"text", "[1, 2.50]", "[1, 2.50]"},
        {"text", "null", "NULL"},
        {"text", R"("__debezium_unavailable_value")", "~"},
        {"binary", R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")", "~"},
        {"text[]", R"(["__debezium_unavailable_value"])", "~"},
        {"uuid[]", R"(["b68a35a7-17ad-35b3-af2a-ae46edb4545a"])", "~"},
        {"int[]",
         "[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101]",
         "~"},
        {"hstore", R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})", "~"},
        {"hstore", R"("{\"__debezium_unavailable_value\":\"__debezium_unavailable_value\"}")", "~"},
    };
    for (const Case& test : cases) {
        INFO(test.type, " ", test.json);
        Rig rig("v " + test.type);
        CHECK(outcome(rig, debezium("u", "null", R"({"v":)" + test.json + "}")) == test.expected);
        CHECK(rig.changes[0].has_placeholder == (test.expected == "~"));
    }
}

TEST_CASE("Debezium's schema part gives types and units") {
    const std::string time = R"("type":"int64","name":"io.debezium.time.)";
    const std::string bits = R"("type":"bytes","name":"io.debezium.data.Bits","parameters":{"length":)";
    const Case cases[] = {
        {R"("type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"})", R"("1234")",
         "-26588.24"},
        {time + R"(NanoTimestamp")", "1000000001", "1970-01-01 00:00:01.000000001"},
        {time + R"(NanoTimestamp")", "9223372036854775807", "infinity"},
        {time + R"(MicroTime")", "90000000000", "25:00:00"},
        {time + R"(MicroDuration")", "5", "5"},
        {time + R"(IsoTimestamp")", R"("2017-09-15T01:02:03Z")", "2017-09-15 01:02:03"},
        {bits + R"("10"})", R"("AQI=")", "1000000001"},
        {bits + R"("2147483647"})", R"("BQ==")", "101"},
        {R"("type":"bytes")", R"("00ff")", "xd347df"},
        {R"("type":"int32","default":5)", "null", "NULL"},
        {R"("type":"int64","parameters":{"__debezium.source.column.type":"BIGINT UNSIGNED"})", "-1",
         "18446744073709551615"},
    };
    for (const Case& test : cases) {
        INFO(test.type, " ", test.json);
        Rig rig("");
        const std::string line = R"({"schema":{"fields":[{"field":"after","fields":[{"field":"v",)" + test.type +
                                 R"(}]}]},"payload":)" +
                                 debezium("c", "null", R"({"v":)" + test.json + "}").append("}");
        CHECK(outcome(rig, line + "\n") == test.expected);
    }
}

TEST_CASE("wal2json values are PostgreSQL's text in any date style") {
    const Case cases[] = {
        {"bytea", R"("00ff")", "x00ff"},
        {"numeric(5,3)", "3.5", "3.500"},
        {"numeric", R"("1234")", "1234"},
        {"timestamp", R"("Sat Nov 02 17:30:52 2013")", "2013-11-02 17:30:52"},
        {"timestamp", R"("Sat 02 Nov 17:30:52.5 2013")", "2013-11-02 17:30:52.5"},
        {"timestamptz", R"("Sat Nov 02 17:30:52 2013 PDT")", "2013-11-03 00:30:52+00:00"},
        {"timestamptz", R"("Sat Nov 02 17:30:52 2013 IST")", "RHDATA"},
        {"timestamptz", R"("02.11.2013 17:30:52 CET")", "2013-11-02 16:30:52+00:00"},
        {"date", R"("15/03/0044 BC")", "0044-03-15 BC"},
        {"date", R"("02-04-2013")", "RHDATA"},
        {"integer[]", R"("{1,2}")", "{1,2}"},
    };
    Rig rig("");
    for (const Case& test : cases) {
        INFO(test.type, " ", test.json);
        CHECK(outcome(rig, wal2json(test)) == test.expected);
    }
    rig.source_config().date_order = "dmy";
    CHECK(outcome(rig, wal2json({"date", R"("02-04-2013")"})) == "2013-04-02");
}

TEST_CASE("Canal values follow mysqlType") {
    const Case cases[] = {
        {"blob", R"("\u0000ÿ")", "x00ff"},
        {"enum('a','it''s')", R"("2")", "it's"},
        {"enum('a','b')", R"("b")", "b"},
        {"enum('2','1')", R"("1")", "RHDATA"},
        {"set('a','b','c')", R"("5")", "a,c"},
        {"bit(4)", R"("5")", "0101"},
        {"bigint(20) unsigned", R"("18446744073709551615")", "18446744073709551615"},
        {"datetime", R"("0000-00-00 00:00:00")", "0000-00-00 00:00:00"},
    };
    Rig rig("");
    for (const Case& test : cases) {
        INFO(test.type, " ", test.json);
        CHECK(outcome(rig, R"({"table":"t","type":"INSERT","mysqlType":{"v":")" + test.type + R"("},"data":[{"v":)" +
                               test.json + "}]}") == test.expected);
    }
}

TEST_CASE("Maxwell embeds JSON and lists a set") {
    const Case cases[] = {
        {"text", R"(["a","b"])", "a,b"},    {"json", R"(["a","b"])", R"(["a","b"])"},
        {"json", R"("word")", R"("word")"}, {"json as text", R"("{}")", "{}"},
        {"binary", R"("00ff")", "xd347df"}, {"decimal(6,2)", R"("1234")", "1234.00"},
    };
    for (const Case& test : cases) {
        INFO(test.type, " ", test.json);
        Rig rig("v " + test.type);
        CHECK(outcome(rig, R"({"database":"d","table":"t","type":"insert","data":{"v":)" + test.json + "}}") ==
              test.expected);
    }
}

TEST_CASE("an entry can make zero dates NULL and strip NUL") {
    Rig rig("d date; s varchar(4)");
    rig.rule().zero_dates_to_null = true;
    rig.rule().strip_nul = true;
    CHECK(rig.run_fresh(debezium("c", "null", R"({"d":"2021-05-00","s":"ab\u0000cd"})")) == "insert(NULL|abcd);");
}
