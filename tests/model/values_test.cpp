#include <cstdint>
#include <random>
#include <string>

#include "harness/check.hpp"
#include "model/types/conform.hpp"
#include "model/types/decimal.hpp"
#include "model/types/time.hpp"
#include "support/codec.hpp"
#include "support/json_writer.hpp"
#include "support/text.hpp"
#include "support/utf8.hpp"

using namespace rh;

namespace {

std::string conformed(const char* type, std::string_view text) {
    Arena arena;
    return text_of(conform(Value::text(text), {"c", parse_type(type).value()}, arena));
}

}  // namespace

TEST_CASE("common spellings of types are read, and ours read back") {
    const char* const cases[][2] = {{"INT4", "integer"},
                                    {"character varying(60)", "varchar(60)"},
                                    {"numeric( 12, 2 )", "decimal(12,2)"},
                                    {"numeric(5,-2)", "decimal(7,0)"},
                                    {"numeric(1000,-1000)", "decimal(2000,0)"},
                                    {"bigint(20) unsigned zerofill", "decimal(20,0)"},
                                    {"int unsigned", "bigint"},
                                    {"timestamp(3) with time zone", "timestamptz(3)"},
                                    {"datetime", "timestamp"},
                                    {"varchar", "text"},
                                    {"bytea", "binary"},
                                    {"RAW(16)", "binary(16)"},
                                    {"IMAGE", "binary"},
                                    {"CHAR(8) FOR BIT DATA", "binary(8)"},
                                    {"BLOB(2G)", "binary"},
                                    {"NUMBER(*,2)", "decimal(38,2)"},
                                    {"VARCHAR2(20 CHAR)", "varchar(20)"},
                                    {"BINARY_DOUBLE", "double"},
                                    {"TIMESTAMP(9) WITH LOCAL TIME ZONE", "timestamptz(9)"},
                                    {"SMALLDATETIME", "timestamp(0)"},
                                    {"SMALLMONEY", "decimal(10,4)"},
                                    {"NVARCHAR(MAX)", "text"},
                                    {"DECFLOAT(34)", "decimal"},
                                    {"VARGRAPHIC(9)", "varchar(9)"},
                                    {"varchar(9) character set latin1", "varchar(9)"},
                                    {"jsonb", "jsonb"},
                                    {"integer[]", "integer[]"},
                                    {"varchar(5)[]", "varchar(5)[]"},
                                    {"enum('a','b')", "enum('a','b')"}};
    for (const auto& [written, ours] : cases) {
        CHECK(to_string(parse_type(written).value()) == ours);
        CHECK(holds(parse_standard_type(ours).value(), parse_type(written).value()));
    }
    for (const char* wrong : {"", "decimal(2,x)", "decimal(12", "varchar(-1)", "timestamp(12)", "decimal(0)"}) {
        CHECK_FALSE(parse_type(wrong));
    }
}

TEST_CASE("a widened type holds both of its parts") {
    const char* const cases[][3] = {{"integer", "bigint", "bigint"},
                                    {"varchar(5)", "varchar(9)", "varchar(9)"},
                                    {"decimal(8,3)", "bigint", "decimal(22,3)"},
                                    {"real", "integer", "double"},
                                    {"bigint", "double", "decimal"},
                                    {"integer", "varchar(3)", "text"}};
    for (const auto& [a, b, both] : cases) CHECK(to_string(widened(*parse_type(a), *parse_type(b))) == both);
}

TEST_CASE("values take their canonical form") {
    const char* const cases[][3] = {
        {"boolean", "TRUE", "1"},
        {"bigint", "9007199254740993", "9007199254740993"},
        {"integer", "1.0e2", "100"},
        {"real", "3.140000104904175", "3.14"},
        {"real", "3.1400001", "3.14"},
        {"double", "nan", "NaN"},
        {"double", "0.30000000000000004", "0.30000000000000004"},
        {"double", "5e-324", "5e-324"},
        {"decimal(12,2)", "-.5", "-0.50"},
        {"decimal(12,2)", "-0.00", "0.00"},
        {"decimal(4,2)", "99.990", "99.99"},
        {"decimal(2,2)", "0.99", "0.99"},
        {"decimal", "1.50e1", "15.0"},
        {"decimal(5,0)", "NaN", "NaN"},
        {"varchar(2)", "éé", "éé"},
        {"uuid", "B68A35A717AD35B3AF2AAE46EDB4545A", "b68a35a7-17ad-35b3-af2a-ae46edb4545a"},
        {"date", "2017-09-15Z", "2017-09-15"},
        {"date", "-0043-03-15", "0044-03-15 BC"},
        {"date", "-999999998-3-1", "999999999-03-01 BC"},
        {"date", "2021-05-00", "2021-05-00"},
        {"time", "24:00:00", "24:00:00"},
        {"time", "-838:59:59.10", "-838:59:59.1"},
        {"timestamp", "2024-02-29T13:05:00.250", "2024-02-29 13:05:00.25"},
        {"timestamp", "1993-11-03:07:51:35", "1993-11-03 07:51:35"},
        {"timestamp", "-Infinity", "-infinity"},
        {"timestamptz", "2024-01-01 01:00:00+02", "2023-12-31 23:00:00+00:00"},
        {"timestamptz", "0044-03-15 12:00:00+00 BC", "0044-03-15 12:00:00+00:00 BC"}};
    for (const auto& [type, given, expected] : cases) {
        CHECK(conformed(type, given) == expected);
        CHECK(conformed(type, expected) == expected);
    }
}

TEST_CASE("nothing is rounded or cut to fit") {
    const char* const cases[][2] = {{"boolean", "2"},
                                    {"smallint", "32768"},
                                    {"bigint", "9223372036854775808"},
                                    {"integer", "1.5"},
                                    {"integer", ""},
                                    {"real", "3.14159265358979"},
                                    {"real", "1e39"},
                                    {"double", "9007199254740993"},
                                    {"double", "1e999"},
                                    {"double", "+-1"},
                                    {"double", "1e-999"},
                                    {"decimal(4,2)", "1.001"},
                                    {"decimal(4,2)", "100.00"},
                                    {"decimal", "1e999999999"},
                                    {"date", "-999999999-3-1"},
                                    {"timestamp", "-999999999-3-1"},
                                    {"timestamp", "999999999-12-31 24:00"},
                                    {"timestamptz", "999999999-12-31 23:00-05"},
                                    {"varchar(2)", "abc"},
                                    {"text", "\xff"},
                                    {"uuid", "abc"},
                                    {"date", "2023-02-29"},
                                    {"date", "2024-01-01 10:00:00"},
                                    {"timestamp(3)", "2024-01-01 00:00:00.0001"},
                                    {"timestamp", "2024-01-01 00:00:00+02"},
                                    {"time", "10:61:00"}};
    for (const auto& entry : cases) {
        INFO(std::string(entry[0]), " ", std::string(entry[1]));
        const Failure failure = harness::failure_of([&] { conformed(entry[0], entry[1]); });
        CHECK(failure.code == "RHDATA");
        CHECK(failure.fault == Fault::Row);
        CHECK_CONTAINS(failure.cause, "column c");
    }
}

TEST_CASE("decimals keep their sign and every digit") {
    Arena arena;
    CHECK(decimal::from_twos_complement(*from_base64("/2o="), 2, arena) == "-1.50");
    CHECK(decimal::from_twos_complement(*from_base64("/w=="), 2, arena) == "-0.01");
    CHECK(decimal::from_twos_complement(*from_base64("AIA="), 2, arena) == "1.28");
    CHECK(decimal::from_twos_complement(*from_hex("ff0000000000000000"), 1, arena) == "-1844674407370955161.6");
    CHECK(decimal::from_units(INT64_MIN, 19, arena) == "-0.9223372036854775808");
    CHECK(decimal::from_units(12, -2, arena) == "1200");
    CHECK(decimal::add("99999999999999999999999999999999999999.9", "0.15") ==
          "100000000000000000000000000000000000000.05");
    CHECK(decimal::add("0.10", decimal::negate("0.1")) == "0.00");
    CHECK(decimal::compare("-2", "-1.99") < 0);
}

TEST_CASE("ticks and text agree on every moment") {
    Arena arena;
    CHECK(time::timestamp_from_ticks(-1, time::micros, false, arena) == "1969-12-31 23:59:59.999999");
    CHECK(time::date_from_days(19439, arena) == "2023-03-23");
    CHECK(time::date_from_days(-719163, arena) == "0001-12-31 BC");
    CHECK(time::compare("0044-03-15 BC", "0001-01-01", TypeKind::Date) < 0);
    std::mt19937_64 random(1);
    for (int round = 0; round < 2000; ++round) {
        const auto ticks = static_cast<std::int64_t>(random()) / (2 << round % 20);
        REQUIRE(time::to_micros(time::timestamp_from_ticks(ticks, time::micros, true, arena)) == ticks);
    }
}

TEST_CASE("text helpers") {
    const std::string known[] = {"source", "target", "on_error"};
    CHECK(nearest("onError", known) == "on_error");
    CHECK(nearest("zzz", known).empty());
    CHECK(printable("a\nb\x1b\xff") == "a\\nb\\x1b\\xff");
    CHECK(json_string(std::string("a\"\0", 3)) == "\"a\\\"\\u0000\"");
    CHECK(cut_at_character("aé", 2) == "a");
    CHECK(from_base64(to_base64("hello")) == "hello");
    CHECK_FALSE(is_utf8("\xed\xa0\x80"));
}
