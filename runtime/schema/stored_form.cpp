#include "schema/stored_form.hpp"

#include <fmt/core.h>

#include "model/types/conform.hpp"
#include "schema/catalog.hpp"
#include "support/text.hpp"

namespace rh {

void stored::append_key(std::string& out, std::string_view name) {
    if (out.back() != '{') out += ',';
    append_json_string(out, name);
    out += ':';
}

void stored::append_names(std::string& out, std::span<const std::string> names) {
    out += '[';
    for (const std::string& name : names) {
        if (out.back() != '[') out += ',';
        append_json_string(out, name);
    }
    out += ']';
}

std::string stored::head(const Change& change) {
    const Origin& origin = change.origin;
    std::string out = fmt::format(R"({{"version":{},"operation":"{}","delivery":"{}")", version,
                                  operations.at(static_cast<std::size_t>(change.operation)),
                                  deliveries.at(static_cast<std::size_t>(change.delivery)));
    if (change.table) {
        out += fmt::format(R"(,"schema":{},"table":{})", json_string(change.table->schema),
                           json_string(change.table->name));
    }
    out += fmt::format(R"(,"origin":{{"sequence":{},"digest":{},"record_number":{},"timestamp":{})", origin.sequence,
                       origin.digest, origin.record_number, origin.timestamp);
    for (const auto& [name, member] : origin_strings) {
        if (*(origin.*member) == '\0') continue;
        append_key(out, name);
        append_value(out, Value::text(origin.*member));
    }
    return out += '}';
}

void stored::append_definition(std::string& out, std::span<const Column> columns, std::span<const std::string> key,
                               bool has_placeholder) {
    append_key(out, "columns");
    out += '{';
    for (const Column& column : columns) {
        append_key(out, column.name);
        append_json_string(out, to_string(column.type));
    }
    out += '}';
    append_key(out, "key");
    append_names(out, key);
    if (has_placeholder) out += R"(,"has_placeholder":true)";
}

void stored::append_value(std::string& out, Value value) {
    switch (value.kind()) {
        case Value::Kind::Absent:
        case Value::Kind::Null: out += "null"; break;
        case Value::Kind::Integer: out += text_of(value); break;
        case Value::Kind::Real: out += fmt::format(R"({{"real":"{}"}})", value.as_real()); break;
        case Value::Kind::Bytes: out += fmt::format(R"({{"bytes":"{}"}})", to_base64(value.as_string())); break;
        case Value::Kind::Text:
            if (is_utf8(value.as_string())) return append_json_string(out, value.as_string());
            out += fmt::format(R"({{"text":"{}"}})", to_base64(value.as_string()));
    }
}

void stored::append_image(std::string& out, std::string_view name, const RawImage& image) {
    if (!image) return;
    append_key(out, name);
    out += '{';
    for (const RawField& field : *image) {
        if (field.cell == Cell::Absent) continue;
        append_key(out, field.name);
        append_value(out, field.value);
    }
    out += '}';
}

std::string stored::given_row(const Change& change, const RawImage& before, const RawImage& after) {
    std::string out = head(change);
    append_image(out, "before", before);
    append_image(out, "after", after);
    return out += '}';
}

std::string stored::whole_line(const Change& change, std::string_view line, const Failure& failure) {
    std::string out = head(change);
    for (const auto& [name, text] : {std::pair<std::string_view, std::string_view>{"record", line},
                                     {"code", failure.code},
                                     {"cause", failure.cause}}) {
        append_key(out, name);
        append_value(out, Value::text(text));
    }
    return out += '}';
}

std::string store_rejected_row(const SourceTable& table, std::span<const std::string> names, Row values,
                               const Origin& origin) {
    std::vector<RawField> fields;
    for (std::size_t i = 0; i < names.size() && i < values.size(); ++i) {
        fields.push_back(given_field(names[i], values[i]));
    }
    const Change change{Operation::Insert, Delivery::Refresh, false, &table, {}, {}, nullptr, origin};
    return stored::given_row(change, std::nullopt, fields);
}

}  // namespace rh
