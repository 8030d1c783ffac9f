#include <bit>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "avro_writer.hpp"
#include "formats/change_stream.hpp"
#include "formats/stored_change.hpp"
#include "rig.hpp"

using namespace rh;
using avro_test::encode;
using avro_test::envelope;
using avro_test::envelope_schema;

namespace {

/// One partition's worth of decoding, for a subscription that takes every table.
struct AvroStream final : Input {
    explicit AvroStream(Limits its_limits = {}, std::string_view columns = {})
        : limits(its_limits), pipeline{.source = SourceConfig{}, .targets = {{}}, .tables = {rule_for(columns)}} {
        stream.fill(batch);
    }

    static TableRule rule_for(std::string_view columns) {
        return columns.empty() ? TableRule{.source = "*"}
                               : TableRule{.source = "orders", .schema = rig::definition(columns)};
    }

    InputPlace settled() override { return {}; }

    Change take(const std::string& schema, const std::string& bytes) {
        if (schemas.empty() || schemas.back().texts().back() != schema) schemas.emplace_back(std::vector{schema});
        const std::size_t before = batch.changes.size();
        stream.take(avro::Datum{schemas.back(), bytes}, before);
        stream.end_message();
        REQUIRE(batch.changes.size() == before + 1);
        return batch.changes.back();
    }

    Limits limits;
    PipelineConfig pipeline;
    Catalog catalog{pipeline, {}};
    ChangeStream stream{*pipeline.source, limits, catalog, *this};
    std::deque<avro::Schema> schemas;
    Batch batch;
};

std::string schema_with_column(const std::string& type) {
    return envelope_schema(R"({"name":"v","type":)" + type + "}");
}

std::string insert_of(const std::string& schema, const std::string& value) {
    return encode(schema, envelope("c", "null", R"({"v":)" + value + "}"));
}

/// `type: value`. The first record of a schema and the later ones go different ways, which must agree.
std::string read_column(const std::string& type, const std::string& value) {
    const std::string schema = schema_with_column(type);
    AvroStream avro;
    std::vector<std::string> shown;
    for (int round = 0; round < 2; ++round) {
        const Change change = avro.take(schema, insert_of(schema, value));
        shown.push_back(change.rejection ? change.rejection->failure.code + " " + change.rejection->failure.cause
                                         : to_string(change.table->columns[0].type) + ": " + rig::cell(change, "v"));
    }
    CHECK(shown[0] == shown[1]);
    return shown[1];
}

std::string logical(const std::string& type, const std::string& name, const std::string& more = "") {
    return R"({"type":")" + type + R"(","logicalType":")" + name + '"' + more + "}";
}

std::string of_connect(const std::string& type, const std::string& name, const std::string& more = "") {
    return R"({"type":")" + type + R"(","connect.version":1,"connect.name":")" + name + '"' + more + "}";
}

std::string refusal_of(const std::string& schema, const std::string& bytes, const Limits& limits = {}) {
    const avro::Schema parsed({schema});
    avro::Reader reader(limits);
    if (reader.read({parsed, bytes}) != nullptr) return "accepted";
    CHECK(reader.failure().fault == Fault::Row);
    CHECK(reader.failure().code == code::parse);
    return reader.failure().cause;
}

const std::string avro_list = R"({"type":"record","name":"Link","fields":[{"name":"next","type":["null","Link"]}]})";

}  // namespace

TEST_CASE("Avro: plain and logical types") {
    CHECK(read_column(R"("boolean")", "true") == "boolean: 1");
    CHECK(read_column(R"("int")", "-2147483648") == "integer: -2147483648");
    CHECK(read_column(R"("long")", "-9223372036854775808") == "bigint: -9223372036854775808");
    CHECK(read_column(R"("long")", "9223372036854775807") == "bigint: 9223372036854775807");
    for (const std::string digits : {"0", "9", "-10", "99", "100", "999", "1000", "9999", "10000", "100000001"})
        CHECK(read_column(R"("long")", digits) == "bigint: " + digits);
    CHECK(read_column(R"("string")", R"("é\"\\\n\u0001😀")") == "text: é\"\\\n\x01😀");
    CHECK(read_column(R"("bytes")", R"("00ff0d")") == "binary: x00ff0d");
    CHECK(read_column(R"("bytes")", R"("")") == "binary: x");
    CHECK(read_column(R"({"type":"fixed","name":"F","size":2})", R"("abcd")") == "binary: xabcd");
    CHECK(read_column(R"({"type":"enum","name":"E","symbols":["A","B"]})", R"("B")") == "text: B");

    CHECK(read_column(logical("bytes", "decimal", R"(,"precision":6,"scale":2)"), R"("cfc7")") ==
          "decimal(6,2): -123.45");
    CHECK(read_column(logical("bytes", "decimal", R"(,"precision":30)"), R"("010000000000000000")") ==
          "decimal(30,0): 18446744073709551616");
    CHECK(read_column(logical("fixed", "decimal", R"(,"name":"D","size":4,"precision":9,"scale":3)"),
                      R"("ffffffff")") == "decimal(9,3): -0.001");
    CHECK(read_column(logical("bytes", "big-decimal"), R"("04303906")") == "decimal: 12.345");
    CHECK(read_column(logical("int", "date"), "-1") == "date: 1969-12-31");
    CHECK(read_column(logical("int", "time-millis"), "3723004") == "time(3): 01:02:03.004");
    CHECK(read_column(logical("long", "time-micros"), "86399999999") == "time(6): 23:59:59.999999");
    CHECK(read_column(logical("long", "timestamp-millis"), "-1") == "timestamptz: 1969-12-31 23:59:59.999+00:00");
    CHECK(read_column(logical("long", "timestamp-micros"), "1") == "timestamptz: 1970-01-01 00:00:00.000001+00:00");
    CHECK(read_column(logical("long", "timestamp-nanos"), "1") == "timestamptz: 1970-01-01 00:00:00.000000001+00:00");
    CHECK(read_column(logical("long", "local-timestamp-millis"), "1") == "timestamp(3): 1970-01-01 00:00:00.001");
    CHECK(read_column(logical("long", "local-timestamp-micros"), "1") == "timestamp(6): 1970-01-01 00:00:00.000001");
    CHECK(read_column(logical("long", "local-timestamp-nanos"), "1") == "timestamp(9): 1970-01-01 00:00:00.000000001");
    const std::string uuid = "123e4567-e89b-12d3-a456-426614174000";
    CHECK(read_column(logical("string", "uuid"), '"' + uuid + '"') == "uuid: " + uuid);
    CHECK(read_column(logical("fixed", "uuid", R"(,"name":"U","size":16)"), R"("123e4567e89b12d3a456426614174000")") ==
          "uuid: " + uuid);
    CHECK(read_column(logical("fixed", "duration", R"(,"name":"D","size":12)"), R"("0e00000002000000bc0b0000")") ==
          "interval: P14M2DT3.004S");
    CHECK(read_column(logical("long", "date"), "5") == "bigint: 5");
    CHECK(read_column(logical("int", "of-tomorrow"), "5") == "integer: 5");
}

TEST_CASE("Avro: Connect's names rule over logical types") {
    const std::string connect = "org.apache.kafka.connect.data.";
    CHECK(read_column(R"({"type":"int","connect.type":"int16"})", "7") == "smallint: 7");
    CHECK(read_column(of_connect("long", connect + "Timestamp", R"(,"logicalType":"timestamp-millis")"), "1") ==
          "timestamp(3): 1970-01-01 00:00:00.001");
    CHECK(read_column(of_connect("long", "io.debezium.time.MicroTimestamp"), "9223372036825200000") ==
          "timestamp(6): infinity");
    // The converter makes up a precision of 64 where the column has none.
    CHECK(read_column(of_connect("bytes", connect + "Decimal",
                                 R"(,"logicalType":"decimal","scale":2,"precision":64,
                                    "connect.parameters":{"scale":"2"})"),
                      R"("3039")") == "decimal: 123.45");
    CHECK(read_column(of_connect("bytes", "io.debezium.data.Bits", R"(,"connect.parameters":{"length":"4"})"),
                      R"("05")") == "varbit: 0101");
    CHECK(read_column(of_connect("string", "io.debezium.data.Json"), R"("[1, 2]")") == "json: [1, 2]");
    CHECK(read_column(R"({"type":"record","name":"VariableScaleDecimal","namespace":"io.debezium.data",
                          "fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]})",
                      R"({"scale":3,"value":"3039"})") == "decimal: 12.345");
}

TEST_CASE("Avro: unions, arrays, maps and records") {
    CHECK(read_column(R"(["null","int"])", "3") == "integer: 3");
    CHECK(read_column(R"([{"type":"int","connect.default":7},"null"],"default":7)", "null") == "integer: NULL");
    CHECK(read_column(R"(["null","int","string"])", R"({"2":"1"})") == R"(json: {"string":"1"})");
    CHECK(read_column(R"(["null","int","string"])", R"({"1":1})") == R"(json: {"int":1})");
    CHECK(read_column(R"(["null","int","string"])", "null") == "json: NULL");
    CHECK(read_column(R"({"type":"array","items":["null","string"]})", R"(["a\"",null])") == R"(json: ["a\"",null])");
    CHECK(read_column(R"({"type":"array","items":"int"})", "[]") == "json: []");
    CHECK(read_column(R"({"type":"map","values":)" + logical("int", "date") + "}", R"({"a\n":1})") ==
          R"(json: {"a\n":"1970-01-02"})");
    CHECK(read_column(avro_list, R"({"next":{"next":null}})") == R"(json: {"next":{"next":null}})");

    // Avro C writes one block with no size. This has two, and the second states its size.
    const avro::Schema schema({R"({"type":"array","items":"int"})"});
    avro::Reader reader({});
    REQUIRE(reader.read({schema, std::string_view("\x02\x02\x03\x04\x04\x06\0", 7)}));
    CHECK(reader.record().ends_with(R"("payload":[1,2,3]})"));
}

TEST_CASE("Avro: the schema is told in Connect's terms") {
    const avro::Schema schema({R"({"type":"record","name":"Value","namespace":"s.t","fields":[
        {"name":"a","type":["int","null"],"default":7},
        {"name":"b","type":"bytes","default":"\u00ff"},
        {"name":"c","type":["null","string"],"default":null}]})"});
    CHECK(schema.empty_record() ==
          R"({"schema":{"type":"struct","fields":[{"type":"int32","optional":true,"default":7,"field":"a"},)"
          R"({"type":"bytes","optional":false,"default":"/w==","field":"b"},)"
          R"({"type":"string","optional":true,"field":"c"}],"optional":false,"name":"s.t.Value"},"payload":null})");
}

TEST_CASE("Avro: floats come back with every bit") {
    const auto read = [](const std::string& type, const std::string& text) {
        const std::string schema = schema_with_column('"' + type + '"');
        AvroStream avro;
        avro.take(schema, insert_of(schema, '"' + text + '"'));
        const Change change = avro.take(schema, insert_of(schema, '"' + text + '"'));
        REQUIRE(!change.rejection);
        return change.after[0].as_real();
    };
    for (const char* text : {"0.1", "-0", "5e-324", "1.7976931348623157e308", "123456789012345680000",
                             "9007199254740993", "0.30000000000000004", "inf", "-inf"}) {
        INFO(std::string(text));
        CHECK(std::bit_cast<std::uint64_t>(read("double", text)) ==
              std::bit_cast<std::uint64_t>(std::strtod(text, nullptr)));
    }
    for (const char* text : {"0.1", "-0", "1e-45", "3.4028235e38", "123456789", "16777217", "inf", "-inf"}) {
        INFO(std::string(text));
        CHECK(std::bit_cast<std::uint32_t>(static_cast<float>(read("float", text))) ==
              std::bit_cast<std::uint32_t>(std::strtof(text, nullptr)));
    }
    CHECK(std::isnan(read("double", "nan")));
    CHECK(std::isnan(read("float", "nan")));
}

TEST_CASE("Avro: each operation finds its images wherever they lie, and placeholders are absent") {
    const std::string schema = envelope_schema(R"({"name":"id","type":"int"},{"name":"note","type":"string"},
                                                  {"name":"tags","type":{"type":"array","items":"string"}})");
    AvroStream avro;
    const auto take = [&](const std::string& op, const std::string& before, const std::string& after) {
        return rig::show(avro.take(schema, encode(schema, envelope(op, before, after))));
    };
    std::string tags = R"("t")";
    for (int round = 0; round < 12; ++round, tags += R"(,"t")") {
        const std::string row = R"({"id":1,"note":"a","tags":[)" + tags + "]}";
        const std::string shown = "(1|a|[" + tags + "])";
        CHECK(take("c", "null", row) == "insert" + shown);
        CHECK(take("u", row, row) == "update" + shown + shown);
        CHECK(take("d", row, "null") == "delete" + shown);
    }
    // Right after a delete it would be the second half of a change of key.
    take("c", "null", R"({"id":3,"note":"a","tags":[]})");
    CHECK(take("c", "null", R"({"id":2,"note":"__debezium_unavailable_value",
                                "tags":["__debezium_unavailable_value"]})") == "insert(2|~|~)");
}

TEST_CASE("Avro: bytes that do not fit are refused within the limits") {
    const std::string schema = schema_with_column(R"({"type":"map","values":["null","double","bytes"]})");
    const std::string whole = insert_of(schema, R"({"a":{"1":1.5},"b":{"2":"00"},"c":null})");
    CHECK(refusal_of(schema, whole) == "accepted");
    for (std::size_t size = 0; size < whole.size(); ++size)
        CHECK_CONTAINS(refusal_of(schema, whole.substr(0, size)), "ends in the middle");
    CHECK_CONTAINS(refusal_of(schema, whole + "x"), "goes on after the end");

    const std::string longest = encode(R"("long")", "9223372036854775807");
    const std::string lowest = encode(R"("long")", "-9223372036854775808");
    CHECK_CONTAINS(refusal_of(R"("string")", longest), "ends in the middle");
    CHECK_CONTAINS(refusal_of(R"("bytes")", "\x01"), "ends in the middle");
    CHECK_CONTAINS(refusal_of(R"("string")", "\x02\xff"), "not UTF-8");
    CHECK_CONTAINS(refusal_of(R"("string")", "\x12seven..\xff."), "not UTF-8");
    CHECK_CONTAINS(refusal_of(R"("int")", longest), "more than 32 bits");
    CHECK_CONTAINS(refusal_of(R"("long")", std::string(11, '\xff')), "more than 64 bits");
    CHECK_CONTAINS(refusal_of(R"("boolean")", "\x02"), "neither true nor false");
    CHECK_CONTAINS(refusal_of(R"(["null","int"])", "\x04"), "its schema lacks");
    CHECK_CONTAINS(refusal_of(R"({"type":"enum","name":"E","symbols":["A"]})", "\x01"), "its schema lacks");
    CHECK_CONTAINS(refusal_of(logical("bytes", "decimal"), std::string(1, '\0')), "no digits");

    const std::string nulls = R"({"type":"array","items":"null"})";
    CHECK_CONTAINS(refusal_of(nulls, longest), "would take more than");
    CHECK_CONTAINS(refusal_of(nulls, lowest + "\x02"), "would take more than");
    std::string blocks;
    for (int block = 0; block < 100; ++block) blocks += encode(R"("long")", "1000");
    CHECK_CONTAINS(refusal_of(nulls, blocks, {.record_size = 1000}), "would take more than");
    CHECK_CONTAINS(refusal_of(avro_list, std::string(1'000'000, '\x02')), "nested more than 200 deep");
}

TEST_CASE("Avro: a schema that is not valid says why") {
    const auto complaint = [](const std::string& text) {
        return harness::failure_of([&] { const avro::Schema schema({text}); }).cause;
    };
    CHECK_CONTAINS(complaint("{"), "not JSON");
    CHECK_CONTAINS(complaint(R"("Address")"), "Address is not defined");
    CHECK_CONTAINS(complaint(R"(["null",["int"]])"), "branch of a union");
    CHECK_CONTAINS(complaint(R"({"type":"array"})"), "a type is missing");
    CHECK_CONTAINS(complaint(R"({"type":"fixed","name":"F","size":-1})"), "no `size`");
    CHECK_CONTAINS(complaint(R"({"type":"record","name":"R"})"), "no `fields`");
    CHECK_CONTAINS(complaint(logical("bytes", "decimal", R"(,"scale":99999999)")), "`scale`");
}

TEST_CASE("Avro: what is rejected is stored with all that a replay needs") {
    const auto replayed = [](const Change& change) {
        REQUIRE(change.rejection);
        AvroStream later;
        restore_change(store_change(change), later.catalog, later.batch);
        REQUIRE(later.batch.changes.size() == 1);
        return rig::show(later.batch.changes[0]);
    };
    SUBCASE("a value that its column refuses") {
        const std::string schema = schema_with_column(logical("bytes", "decimal", R"(,"precision":9,"scale":2)"));
        AvroStream avro({}, "v integer");
        for (int round = 0; round < 2; ++round)
            CHECK(replayed(avro.take(schema, insert_of(schema, R"("3039")"))) == "insert(123.45)");
    }
    SUBCASE("a message that is over a limit") {
        const std::string schema = schema_with_column(avro_list);
        AvroStream avro({.nesting = 4});
        CHECK(replayed(avro.take(schema, insert_of(schema, R"({"next":{"next":null}})"))) ==
              R"(insert({"next":{"next":null}}))");
    }
}
