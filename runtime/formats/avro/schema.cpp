#include "formats/avro/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "formats/avro/connect_schema.hpp"
#include "formats/json/json.hpp"
#include "model/types/time.hpp"
#include "support/codec.hpp"
#include "support/digits.hpp"
#include "support/error.hpp"
#include "support/json_writer.hpp"
#include "support/serial.hpp"

namespace rh::avro {
namespace {

constexpr std::size_t schema_nesting = 256;
constexpr int widest_scale = 16'383;

/// In the order of `Kind`.
constexpr std::array<std::string_view, 13> kind_names{"null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                                      "string", "fixed",   "enum", "array", "map",   "record"};

struct LogicalName {
    std::string_view name;
    Kind kind;
    Logical logical;
    std::int64_t per_second = 0;
    std::size_t size = 0;  ///< That a fixed must have; 0 for any.
};

constexpr LogicalName logical_names[] = {
    {"decimal", Kind::Bytes, Logical::Decimal},
    {"decimal", Kind::Fixed, Logical::Decimal},
    {"big-decimal", Kind::Bytes, Logical::BigDecimal},
    {"uuid", Kind::String, Logical::Uuid},
    {"uuid", Kind::Fixed, Logical::Uuid, 0, 16},
    {"duration", Kind::Fixed, Logical::Duration, 0, 12},
    {"date", Kind::Int, Logical::Date},
    {"time-millis", Kind::Int, Logical::Time, time::millis},
    {"time-micros", Kind::Long, Logical::Time, time::micros},
    {"timestamp-millis", Kind::Long, Logical::Instant, time::millis},
    {"timestamp-micros", Kind::Long, Logical::Instant, time::micros},
    {"timestamp-nanos", Kind::Long, Logical::Instant, time::nanos},
    {"local-timestamp-millis", Kind::Long, Logical::LocalTimestamp, time::millis},
    {"local-timestamp-micros", Kind::Long, Logical::LocalTimestamp, time::micros},
    {"local-timestamp-nanos", Kind::Long, Logical::LocalTimestamp, time::nanos},
};

[[noreturn]] void invalid(std::string cause) {
    fail(Fault::Fatal, code::source, std::move(cause));
}

/// Connect's name rules where there is one: its Timestamp has no zone, though the converter calls it an instant.
bool is_named_by_connect(const Json& json) {
    const std::string_view name = json["connect.name"].scalar();
    if (name.ends_with(".Decimal")) return json["connect.parameters"]["scale"].exists();
    return name.starts_with("io.debezium.") || name.starts_with("org.apache.kafka.connect.data.");
}

/// A logical type that is unknown, or on another kind than its own, is ignored, as the specification says.
void read_logical(const Json& json, Type& type) {
    for (const LogicalName& known : logical_names) {
        if (known.name != json["logicalType"].scalar() || known.kind != type.kind) continue;
        if (known.size != 0 && known.size != type.size) continue;
        type.logical = known.logical;
        type.per_second = known.per_second;
    }
    if (type.logical != Logical::Decimal) return;
    const std::optional<int> scale = json["scale"].exists() ? whole_number<int>(json["scale"].scalar()) : 0;
    if (!scale || *scale > widest_scale || *scale < -widest_scale) invalid("the `scale` of a decimal is out of range");
    type.scale = *scale;
    type.precision = json["precision"].number<int>();
}

/// In a schema, bytes are spelt with a character for each.
std::string latin1_as_base64(std::string_view utf8) {
    std::string bytes;
    for (std::size_t i = 0; i < utf8.size(); ++i) {
        const auto lead = static_cast<unsigned char>(utf8[i]);
        bytes += lead < 0x80 || i + 1 == utf8.size() ? utf8[i] : static_cast<char>(lead << 6 | (utf8[++i] & 0x3F));
    }
    return to_base64(bytes);
}

/// As Connect's JSON has it. It is never applied, but it tells what the connector makes up for a column that it lacks.
std::string default_of(const Json& value, const Type& type) {
    if (!value.has_value()) return {};
    if (!value.is_string()) return std::string(value.text);
    const Kind kind = type.without_null().kind;
    return json_string(kind == Kind::Bytes || kind == Kind::Fixed ? latin1_as_base64(value.text) : value.text);
}

void read_annotations(const Json& json, Type& type) {
    if (!is_named_by_connect(json)) read_logical(json, type);
    type.connect.type = json["connect.type"].scalar();
    type.connect.name = json["connect.name"].scalar();
    if (const Json& parameters = json["connect.parameters"]; parameters.is_object())
        type.connect.parameters = parameters.text;
}

void mark_envelope(Type& record) {
    const auto has = [&](std::string_view name) {
        return std::ranges::any_of(record.members, [&](const Type::Member& field) { return field.name == name; });
    };
    if (!has("op") || !has("source") || !has("after")) return;
    for (Type::Member& field : record.members) {
        field.is_envelope_part =
            field.name == "before" || field.name == "after" || field.name == "source" || field.name == "transaction";
    }
}

class SchemaParser {
public:
    explicit SchemaParser(std::deque<Type>& types) : types_(types) {}

    /// `space` is the namespace around it.
    const Type* parse(const Json& json, std::string_view space) {
        if (json.is_array()) return parse_union(json, space);
        const Json& word = json.is_object() ? json["type"] : json;
        if (word.is_object() || word.is_array()) return parse(word, space);
        if (!word.is_string()) invalid("a type is missing");
        const auto found = std::ranges::find(kind_names, word.text == "error" ? "record" : word.text);
        const auto kind = static_cast<Kind>(found - kind_names.begin());
        if (found == kind_names.end() || (kind > Kind::String && !json.is_object())) return named(word.text, space);

        Type& type = types_.emplace_back();
        type.kind = kind;
        type.name = *found;
        if (kind == Kind::Array) type.items = parse(json["items"], space);
        if (kind == Kind::Map) type.items = parse(json["values"], space);
        if (kind == Kind::Fixed || kind == Kind::Enum || kind == Kind::Record) define(json, space, type);
        read_annotations(json, type);
        return &type;
    }

private:
    static std::string full_name(std::string_view name, std::string_view space) {
        const bool is_full = space.empty() || name.find('.') != std::string_view::npos;
        return is_full ? std::string(name) : fmt::format("{}.{}", space, name);
    }

    [[nodiscard]] const Type* named(std::string_view name, std::string_view space) const {
        auto found = names_.find(full_name(name, space));
        if (found == names_.end()) found = names_.find(name);
        if (found == names_.end()) invalid(fmt::format("the type {} is not defined", name));
        return found->second;
    }

    void define(const Json& json, std::string_view space, Type& type) {
        if (!json["name"].is_string()) invalid(fmt::format("a type of the kind {} has no name", type.name));
        if (json["namespace"].is_string()) space = json["namespace"].text;
        type.name = full_name(json["name"].text, space);
        names_[type.name] = &type;
        const std::size_t dot = type.name.rfind('.');
        space = std::string_view(type.name).substr(0, dot == std::string::npos ? 0 : dot);

        if (type.kind == Kind::Fixed) {
            const std::optional<std::size_t> size = whole_number<std::size_t>(json["size"].scalar());
            if (!size) invalid(fmt::format("{} has no `size`", type.name));
            type.size = *size;
            return;
        }
        const char* const key = type.kind == Kind::Enum ? "symbols" : "fields";
        if (!json[key].is_array()) invalid(fmt::format("{} has no `{}`", type.name, key));
        for (const Json& member : json[key]) {
            const Json& name = type.kind == Kind::Enum ? member : member["name"];
            if (!name.is_string()) invalid(fmt::format("one of the `{}` of {} has no name", key, type.name));
            Type::Member added{std::string(name.text)};
            if (type.kind == Kind::Record) {
                added.type = parse(member["type"], space);
                added.default_value = default_of(member["default"], *added.type);
            }
            type.members.push_back(std::move(added));
        }
        type.flat_shape = next_serial();
        mark_envelope(type);
    }

    const Type* parse_union(const Json& json, std::string_view space) {
        Type& type = types_.emplace_back();
        type.kind = Kind::Union;
        std::size_t with_values = 0;
        for (const Json& item : json) {
            const Type* const branch = parse(item, space);
            if (branch->kind == Kind::Union) invalid("a union is a branch of a union");
            type.members.push_back({branch->name, branch});
            with_values += branch->kind == Kind::Null ? 0 : 1;
        }
        type.is_tagged = with_values > 1;
        return &type;
    }

    std::deque<Type>& types_;
    std::map<std::string, const Type*, std::less<>> names_;
};

}  // namespace

const Type& Type::without_null() const {
    if (kind != Kind::Union || is_tagged) return *this;
    for (const Member& branch : members) {
        if (branch.type->kind != Kind::Null) return *branch.type;
    }
    return *this;
}

Schema::Schema(std::vector<std::string> texts) : texts_(std::move(texts)) {
    JsonParser json(schema_nesting);
    SchemaParser parser(types_);
    for (const std::string& text : texts_) {
        // A schema can also be a bare string or a list, and the parser takes only objects.
        const Json* const wrapped = json.parse_copy(fmt::format(R"({{"type":{}}})", text));
        if (wrapped == nullptr || wrapped->count() != 1) invalid("it is not JSON, or is nested too deep");
        root_ = parser.parse(*wrapped, {});
    }
    if (root_ == nullptr) invalid("it is empty");
    empty_record_ = fmt::format(R"({{"schema":{},"payload":{})", connect_schema(*root_), end);
}

}  // namespace rh::avro
