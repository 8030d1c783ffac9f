#include "avro_writer.hpp"

#include <avro.h>
#include <doctest/doctest.h>

#include <cstdlib>

#include "formats/json/json.hpp"
#include "support/codec.hpp"
#include "support/digits.hpp"

namespace avro_test {
namespace {

void require_success(int status) {
    REQUIRE_MESSAGE(status == 0, std::string(avro_strerror()));
}

void fill(avro_value_t& value, const rh::Json& json);

void fill_union(avro_value_t& value, const rh::Json& json) {
    const bool names_branch = json.is_object() && json.span > 1 && rh::whole_number<int>(json.begin()->key);
    int index = names_branch ? std::stoi(std::string(json.begin()->key)) : 0;
    while (!names_branch &&
           is_avro_null(avro_schema_union_branch(avro_value_get_schema(&value), index)) == json.has_value())
        ++index;
    avro_value_t branch;
    require_success(avro_value_set_branch(&value, index, &branch));
    fill(branch, names_branch ? *json.begin() : json);
}

void fill_members(avro_value_t& value, const rh::Json& json) {
    for (const rh::Json& member : json) {
        const std::string key(member.key);
        avro_value_t child;
        switch (avro_value_get_type(&value)) {
            case AVRO_ARRAY: require_success(avro_value_append(&value, &child, nullptr)); break;
            case AVRO_MAP: require_success(avro_value_add(&value, key.c_str(), &child, nullptr, nullptr)); break;
            default: require_success(avro_value_get_by_name(&value, key.c_str(), &child, nullptr));
        }
        fill(child, member);
    }
}

void fill(avro_value_t& value, const rh::Json& json) {
    const std::string text(json.text);
    std::string bytes = rh::from_hex(text).value_or("");
    switch (avro_value_get_type(&value)) {
        case AVRO_NULL: return;
        case AVRO_BOOLEAN: return require_success(avro_value_set_boolean(&value, json.is_true()));
        case AVRO_INT32: return require_success(avro_value_set_int(&value, json.number<int>()));
        case AVRO_INT64: return require_success(avro_value_set_long(&value, json.number()));
        case AVRO_FLOAT: return require_success(avro_value_set_float(&value, std::strtof(text.c_str(), nullptr)));
        case AVRO_DOUBLE: return require_success(avro_value_set_double(&value, std::strtod(text.c_str(), nullptr)));
        case AVRO_STRING: return require_success(avro_value_set_string_len(&value, text.c_str(), text.size() + 1));
        case AVRO_BYTES: return require_success(avro_value_set_bytes(&value, bytes.data(), bytes.size()));
        case AVRO_FIXED: return require_success(avro_value_set_fixed(&value, bytes.data(), bytes.size()));
        case AVRO_ENUM:
            return require_success(
                avro_value_set_enum(&value, avro_schema_enum_get_by_name(avro_value_get_schema(&value), text.c_str())));
        case AVRO_UNION: return fill_union(value, json);
        default: return fill_members(value, json);
    }
}

}  // namespace

std::string encode(const std::string& schema, std::string_view value) {
    rh::JsonParser parser(1000);
    const rh::Json* const wrapped = parser.parse_copy(R"({"value":)" + std::string(value) + "}");
    REQUIRE_MESSAGE(wrapped, value);
    avro_schema_t parsed = nullptr;
    require_success(avro_schema_from_json_length(schema.data(), schema.size(), &parsed));
    avro_value_iface_t* const type = avro_generic_class_from_schema(parsed);
    avro_value_t datum;
    require_success(avro_generic_value_new(type, &datum));
    fill(datum, *wrapped->begin());

    std::size_t size = 0;
    require_success(avro_value_sizeof(&datum, &size));
    std::string bytes(size, '\0');
    avro_writer_t writer = avro_writer_memory(bytes.data(), static_cast<std::int64_t>(size));
    require_success(avro_value_write(writer, &datum));
    avro_writer_free(writer);
    avro_value_decref(&datum);
    avro_value_iface_decref(type);
    avro_schema_decref(parsed);
    return bytes;
}

std::string envelope_schema(const std::string& fields) {
    return R"({"type":"record","name":"Envelope","namespace":"s.shop.orders","fields":[
        {"name":"before","type":["null",{"type":"record","name":"Value","fields":[)" +
           fields + R"(],"connect.name":"s.shop.orders.Value"}],"default":null},
        {"name":"after","type":["null","Value"],"default":null},
        {"name":"source","type":{"type":"record","name":"Source","namespace":"io.debezium.connector.postgresql",
            "fields":[{"name":"connector","type":"string"},{"name":"name","type":"string"},
                      {"name":"schema","type":"string"},{"name":"table","type":"string"}]}},
        {"name":"op","type":"string"}],"connect.version":2,"connect.name":"s.shop.orders.Envelope"})";
}

std::string envelope(const std::string& op, const std::string& before, const std::string& after) {
    return R"({"before":)" + before + R"(,"after":)" + after +
           R"(,"source":{"connector":"postgresql","name":"s","schema":"shop","table":"orders"},"op":")" + op + R"("})";
}

}  // namespace avro_test
