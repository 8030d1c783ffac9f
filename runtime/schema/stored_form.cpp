#include "schema/stored_form.hpp"

#include <fmt/core.h>

#include "schema/catalog.hpp"
#include "support/codec.hpp"
#include "support/utf8.hpp"

namespace rh {

JsonObject stored::head(const Change& change) {
    JsonObject out;
    out.add("version", version)
        .add("operation", operations.at(static_cast<std::size_t>(change.operation)))
        .add("delivery", deliveries.at(static_cast<std::size_t>(change.delivery)));
    if (change.table) out.add("schema", change.table->schema).add("table", change.table->name);
    if (change.may_miss) out.add("may_miss", true);
    if (change.may_omit_nulls) out.add("may_omit_nulls", true);
    const Origin& from = change.origin;
    JsonObject origin;
    origin.add("sequence", from.sequence).add("digest", from.digest);
    origin.add("record_number", from.record_number).add("timestamp", from.timestamp);
    if (from.is_partial) origin.add("partial", true);
    for (const auto& [name, member] : origin_strings) {
        if (*(from.*member) != '\0') add_value(origin, name, Value::text(from.*member));
    }
    out.add("origin", origin);
    return out;
}

void stored::add_definition(JsonObject& out, std::span<const Column> columns, std::span<const std::string> key,
                            bool has_placeholder) {
    JsonObject types;
    for (const Column& column : columns) {
        const bool is_tinyint = column.type.kind == TypeKind::Boolean && column.type.family() == Family::Integer;
        types.add(column.name, is_tinyint ? "smallint" : to_string(column.type));
    }
    out.add("columns", types).add("key", key);
    if (has_placeholder) out.add("has_placeholder", true);
}

void stored::add_value(JsonObject& out, std::string_view name, Value value) {
    if (!value.has_value()) {
        out.add_json(name, "null");
    } else if (value.kind() == Value::Kind::Integer) {
        out.add(name, value.as_integer());
    } else if (value.kind() == Value::Kind::Real) {
        out.add(name, JsonObject().add("real", fmt::format("{}", value.as_real())));
    } else if (value.kind() == Value::Kind::Text && is_utf8(value.as_string())) {
        out.add(name, value.as_string());
    } else {
        out.add(name,
                JsonObject().add(value.kind() == Value::Kind::Text ? "text" : "bytes", to_base64(value.as_string())));
    }
}

void stored::add_image(JsonObject& out, std::string_view name, const RawImage& image) {
    if (!image) return;
    JsonObject values;
    for (const RawField& field : *image) {
        if (field.cell != Cell::Absent) add_value(values, field.name, field.value);
    }
    out.add(name, values);
}

std::string stored::given_row(const Change& change, const RawImage& before, const RawImage& after) {
    JsonObject out = head(change);
    add_image(out, "before", before);
    add_image(out, "after", after);
    return out.str();
}

std::string stored::whole_line(const Change& change, std::string_view line, const Failure& failure) {
    JsonObject out = head(change);
    add_value(out, "record", Value::text(line));
    add_value(out, "code", Value::text(failure.code));
    add_value(out, "cause", Value::text(failure.cause));
    return out.str();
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
