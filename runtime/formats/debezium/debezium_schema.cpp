#include "formats/debezium/debezium_schema.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace rh {
namespace {

using Form = WireType::Form;

struct KnownType {
    std::string_view name;
    std::string_view sql;
    Form form = Form::Plain;
    std::string_view meant;
};

constexpr KnownType named_types[] = {
    {"Date", "date", Form::Days},
    {"Time", "time(3)", Form::Millis},
    {"MicroTime", "time(6)", Form::Micros},
    {"NanoTime", "time(9)", Form::Nanos},
    {"Timestamp", "timestamp(3)", Form::Millis},
    {"MicroTimestamp", "timestamp(6)", Form::Micros},
    {"NanoTimestamp", "timestamp(9)", Form::Nanos},
    {"ZonedTimestamp", "timestamptz"},
    {"ZonedTime", "timetz"},
    {"IsoDate", "date"},
    {"IsoTime", "time"},
    {"IsoTimestamp", "timestamp"},
    {"MicroDuration", "bigint", Form::Micros, "interval"},
    {"NanoDuration", "bigint", Form::Nanos, "interval"},
    {"Interval", "interval"},
    {"VariableScaleDecimal", "decimal"},
    {"Json", "json"},
    {"Uuid", "uuid"},
    {"DoubleVector", "json", Form::Plain, "vector"},
    {"FloatVector", "json", Form::Plain, "halfvec"},
};

constexpr KnownType plain_types[] = {
    {"boolean", "boolean"},
    {"int8", "smallint"},
    {"int16", "smallint"},
    {"int32", "integer"},
    {"int64", "bigint"},
    {"float", "real"},
    {"float32", "real"},
    {"double", "double"},
    {"float64", "double"},
    // Under two of its binary modes the connector sends bytes as a string, and does not say so.
    {"string", "text", Form::Plain, "binary"},
    {"array", "json"},
    {"map", "json"},
    {"struct", "json"},
    {"bytes", "binary", Form::Base64},
};

std::optional<WireType> look_up(std::span<const KnownType> known, std::string_view name) {
    for (const KnownType& type : known) {
        if (type.name == name)
            return WireType{
                .type = parse_type(type.sql).value_or(Type{}), .form = type.form, .meant = parse_type(type.meant)};
    }
    return std::nullopt;
}

WireType decimal_type(const Json& parameters) {
    constexpr int widest_scale = 16383;
    const int scale = std::clamp(parameters["scale"].number<int>(), -widest_scale, widest_scale);
    const int precision = parameters["connect.decimal.precision"].number<int>();
    WireType wire{{TypeKind::Decimal}, Form::Unscaled, scale};
    if (scale >= 0 && precision > 0 && precision <= 1000) {
        wire.type.precision = precision;
        wire.type.scale = scale;
    }
    return wire;
}

WireType bits_type(const Json& parameters) {
    // A width this large stands for bits of any length.
    constexpr int varying = 1 << 24;
    const int width = parameters["length"].number<int>();
    return {other_type("varbit"), Form::Bits, width > 0 && width < varying ? width : 0};
}

WireType structured_type(const Json& field) {
    const auto has = [&](std::string_view name) {
        for (const Json& member : field["fields"]) {
            if (member["field"].text == name) return true;
        }
        return false;
    };
    if (has("months")) return {other_type("interval")};
    const bool zoned = has("offsetSeconds");
    if (!has("hour")) return {{has("year") ? TypeKind::Date : TypeKind::Json}};
    if (has("year")) return {{zoned ? TypeKind::TimestampTz : TypeKind::Timestamp}};
    return {zoned ? other_type("timetz") : Type{TypeKind::Time}};
}

WireType type_of(const Json& field) {
    const Json& parameters = field["parameters"];
    const std::string_view full_name = field["name"].scalar();
    if (full_name.starts_with("io.debezium.") || full_name.starts_with("org.apache.kafka.connect.data.")) {
        const std::string_view name = full_name.substr(full_name.rfind('.') + 1);
        if (name == "Decimal") return decimal_type(parameters);
        if (name == "Bits") return bits_type(parameters);
        if (name.starts_with("Structured")) return structured_type(field);
        if (auto wire = look_up(named_types, name)) return *wire;
    }
    const std::string_view plain = field["type"].scalar();
    if (plain == "int64" && parameters["__debezium.source.column.type"].scalar().starts_with("BIGINT UNSIGNED")) {
        return {{.kind = TypeKind::Decimal, .precision = 20, .scale = 0}, Form::Wrapped};
    }
    const std::string source_type = lower(parameters["__debezium.source.column.type"].scalar());
    const bool is_surely_text = !full_name.empty() || parse_type(source_type).value_or(Type{TypeKind::Other}).is_text();
    return plain == "string" && is_surely_text ? WireType{} : look_up(plain_types, plain).value_or(WireType{});
}

const WireType* wire_of(const Json& field, WireTypes& types) {
    WireType wire = type_of(field);
    if (field["type"].scalar() == "array" && field["items"].is_object()) wire.element = wire_of(field["items"], types);
    return types.intern(std::move(wire));
}

/// The connector makes up NULL for an optional column, and else the default or the zero of the type. A converter can
/// put the default in the place of that NULL too.
DeclaredColumn::Filler filler_of(const Json& field) {
    using Filler = DeclaredColumn::Filler;
    const std::string_view type = field["type"].scalar();
    const std::string_view name = field["name"].scalar();
    const bool is_number = type.starts_with("int") || type == "boolean";
    const bool is_text = type == "string" && name.empty();
    if (!field["optional"].exists()) return Filler::Any;
    if (field["default"].has_value()) return is_number || is_text ? Filler::DefaultValue : Filler::Any;
    if (field["optional"].is_true()) return Filler::Null;
    const bool has_plain_zero =
        is_number || is_text || type == "double" || type.starts_with("float") || name.ends_with(".Decimal");
    return has_plain_zero ? Filler::Zero : Filler::Any;
}

}  // namespace

DebeziumSchema::DebeziumSchema(const Json& schema, WireTypes& types) {
    const auto declare = [&](const Json& row) {
        std::size_t position = 0;
        for (const Json& field : row["fields"]) {
            const std::string_view column = field["field"].scalar();
            if (find(column, position++)) continue;
            fields.push_back(
                {std::string(column), wire_of(field, types), filler_of(field), std::string(field["default"].scalar())});
        }
    };
    for (const Json& part : schema["fields"]) {
        const std::string_view name = part["field"].scalar();
        if (name == "before" || name == "after") declare(part);
    }
    const std::string_view name = schema["name"].scalar();
    if (name.ends_with(".Value") || name.ends_with(".Envelope")) topic = name.substr(0, name.rfind('.'));
    if (!fields.empty()) return;
    // The connector's own messages, such as its transaction marks, have names that start so.
    is_of_row = name.ends_with(".Value") && !name.starts_with("io.debezium.");
    declare(schema);
}

const WireType* DebeziumSchema::find(std::string_view name, std::size_t position) const {
    if (position < fields.size() && fields[position].name == name) return fields[position].wire;
    for (const DeclaredColumn& field : fields) {
        if (field.name == name) return field.wire;
    }
    return nullptr;
}

}  // namespace rh
