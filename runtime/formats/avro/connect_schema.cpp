#include "formats/avro/connect_schema.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "model/types/time.hpp"
#include "support/error.hpp"
#include "support/json_writer.hpp"

namespace rh::avro {
namespace {

/// An envelope, a row, and a column that is a struct. It also ends a type that holds itself.
constexpr int record_levels = 3;
/// A short schema can stand for a long one, by naming a type again and again.
constexpr std::size_t most_bytes = std::size_t{16} << 20;

/// In the order of `Kind`.
constexpr std::array<std::string_view, 14> connect_types{"string", "boolean", "int32",  "int64", "float",
                                                         "double", "bytes",   "string", "bytes", "string",
                                                         "array",  "map",     "struct", "struct"};

std::string time_name(const Type& type, std::string_view what) {
    const char* const unit = type.per_second == time::nanos ? "Nano" : type.per_second == time::micros ? "Micro" : "";
    return std::string("io.debezium.time.").append(unit).append(what);
}

std::string connect_name(const Type& type) {
    switch (type.logical) {
        case Logical::Decimal: return "org.apache.kafka.connect.data.Decimal";
        case Logical::BigDecimal: return "io.debezium.data.VariableScaleDecimal";
        case Logical::Uuid: return "io.debezium.data.Uuid";
        case Logical::Date: return "io.debezium.time.Date";
        case Logical::Time: return time_name(type, "Time");
        case Logical::Instant: return "io.debezium.time.ZonedTimestamp";
        case Logical::LocalTimestamp: return time_name(type, "Timestamp");
        case Logical::Duration: return "io.debezium.time.Interval";
        case Logical::None: break;
    }
    if (!type.connect.name.empty()) return type.connect.name;
    return type.kind == Kind::Enum ? "io.debezium.data.Enum" : type.kind == Kind::Record ? type.name : "";
}

std::string parameters_of(const Type& type) {
    if (type.logical != Logical::Decimal) return type.connect.parameters;
    JsonObject parameters;
    parameters.add("scale", std::to_string(type.scale));
    if (type.precision >= type.scale) parameters.add("connect.decimal.precision", std::to_string(type.precision));
    return parameters.str();
}

bool is_optional(const Type& type) {
    const auto is_null = [](const Type::Member& branch) { return branch.type->kind == Kind::Null; };
    return type.kind == Kind::Null || (type.kind == Kind::Union && std::ranges::any_of(type.members, is_null));
}

class ConnectWriter {
public:
    std::string text;

    void write(const Type& declared, int levels, const Type::Member* field = nullptr) {
        const Type& type = declared.without_null();
        const bool is_narrow = type.kind == Kind::Int && (type.connect.type == "int8" || type.connect.type == "int16");
        text += R"({"type":)";
        text += json_string(is_narrow ? type.connect.type : connect_types[static_cast<std::size_t>(type.kind)]);
        if (type.kind == Kind::Record) write_fields(type, levels);
        if (type.items != nullptr) {
            text += type.kind == Kind::Array ? R"(,"items":)" : R"(,"keys":{"type":"string"},"values":)";
            write(*type.items, std::min(levels, 1));
        }
        add("optional", is_optional(declared) ? "true" : "false");
        if (const std::string name = connect_name(type); !name.empty()) add("name", json_string(name));
        add("parameters", parameters_of(type));
        if (field != nullptr) {
            add("default", field->default_value);
            add("field", json_string(field->name));
        }
        text += '}';
        if (text.size() > most_bytes) fail(Fault::Fatal, code::source, "it has too many fields");
    }

private:
    void write_fields(const Type& record, int levels) {
        text += R"(,"fields":[)";
        for (const Type::Member& field : record.members) {
            if (levels == 0) break;
            if (text.back() != '[') text += ',';
            write(*field.type, levels - 1, &field);
        }
        text += ']';
    }

    void add(std::string_view key, std::string_view json) {
        if (!json.empty()) text.append(",\"").append(key).append("\":").append(json);
    }
};

}  // namespace

std::string connect_schema(const Type& root) {
    ConnectWriter writer;
    writer.write(root, record_levels);
    return writer.text;
}

}  // namespace rh::avro
