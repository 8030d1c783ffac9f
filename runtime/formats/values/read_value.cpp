#include "formats/values/read_value.hpp"

#include <algorithm>
#include <functional>

#include "formats/values/read_array.hpp"
#include "formats/values/read_time.hpp"
#include "model/conversion/conversion.hpp"
#include "model/conversion/hstore.hpp"
#include "model/types/conform.hpp"
#include "model/types/decimal.hpp"
#include "support/codec.hpp"
#include "support/digits.hpp"
#include "support/json_writer.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

using Form = WireType::Form;

bool is_debezium(const Reading& reading) {
    return reading.change.dialect >= Dialect::Debezium && reading.change.dialect <= Dialect::DebeziumOracle;
}

/// Conforms text that lies in the arena or is a literal.
Value from_kept(std::string_view text, const Reading& reading) {
    return conform_utf8(text, reading.column, reading.arena);
}

/// Conforms text that lies in the record, and copies it only where the result still points there.
Value from_record(std::string_view text, const Reading& reading) {
    const Value value = conform_utf8(text, reading.column, reading.arena);
    if (!value.is_string()) return value;
    const char* start = value.as_string().data();
    const bool borrowed = !std::less<>{}(start, text.data()) && !std::less<>{}(text.data() + text.size(), start);
    return borrowed ? copy_into(reading.arena, value) : value;
}

Value from_bytes(std::string_view bytes, const Reading& reading) {
    return conform(Value::bytes(reading.arena.copy(bytes)), reading.column, reading.arena);
}

/// Conforms a value that the stream has in another type than its column.
Value converted(Value value, const Type& sent, const Reading& reading) {
    return convert(copy_into(reading.arena, value), sent, reading.column, reading.arena);
}

/// MySQL's log leaves out the zeros that end a BINARY, and Maxwell and Canal do not put them back.
Value from_logged_bytes(std::string bytes, const Type& sent, const Reading& reading) {
    const Dialect dialect = reading.change.dialect;
    if (sent.is_fixed && (dialect == Dialect::Maxwell || dialect == Dialect::Canal) && std::ssize(bytes) < sent.length)
        bytes.resize(static_cast<std::size_t>(sent.length));
    const Type& type = reading.column.type;
    if (type.kind == TypeKind::Binary || !type.meaning) return from_bytes(bytes, reading);
    return converted(Value::bytes(bytes), {TypeKind::Binary}, reading);
}

std::string decoded(std::optional<std::string> bytes, std::string_view text, std::string_view complaint,
                    const Reading& reading) {
    if (!bytes) {
        refuse_value(reading.column, Value::text(text), complaint,
                     "set the column's `encoding` in the table's `schema` to what the stream writes");
    }
    return std::move(*bytes);
}

std::string base64_bytes(std::string_view text, const Reading& reading) {
    return decoded(from_base64(text), text, "is not base64", reading);
}

std::string hex_bytes(std::string_view text, const Reading& reading) {
    return decoded(from_hex(text.starts_with("\\x") ? text.substr(2) : text), text, "is not hexadecimal", reading);
}

std::string latin1_bytes(std::string_view text, const Reading& reading) {
    std::string bytes;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto lead = static_cast<unsigned char>(text[i]);
        if (lead > 0xC3) refuse_value(reading.column, Value::text(text), "has a character that stands for no byte");
        bytes += lead < 0x80 ? text[i] : static_cast<char>(lead << 6 | (text[++i] & 0x3F));
    }
    return bytes;
}

std::string bytes_of(const RawField& field, const Reading& reading) {
    const std::string_view text = field.value.as_string();
    switch (reading.column.encoding) {
        case Encoding::Base64: return base64_bytes(text, reading);
        case Encoding::Hex: return hex_bytes(text, reading);
        case Encoding::Text: return std::string(text);
        default: break;
    }
    if (reading.change.dialect == Dialect::Postgres) return hex_bytes(text, reading);
    if (reading.change.dialect == Dialect::Canal) return latin1_bytes(text, reading);
    if (field.wire != nullptr && field.wire->meant && !reading.is_declared) {
        refuse_value(reading.column, field.value, "is sent as a string, which can be text, base64 or hexadecimal",
                     "in the table's `schema` give the column the type `binary` and an `encoding`, or the type `text`");
    }
    // Debezium's other binary mode writes hexadecimal in lower case.
    if (is_debezium(reading) && !text.empty() && text.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
        if (text.size() % 4 != 0) return hex_bytes(text, reading);
        refuse_value(reading.column, field.value, "reads both as base64 and as hexadecimal",
                     "set the column's `encoding` to `base64` or `hex` in the table's `schema`");
    }
    return base64_bytes(text, reading);
}

Value from_twos_complement(std::string_view bytes, int scale, const Reading& reading) {
    if (bytes.size() > decimal::most_bytes) {
        refuse_value(reading.column, Value::bytes(bytes), "has more digits than any database holds");
    }
    return from_kept(decimal::from_twos_complement(bytes, scale, reading.arena), reading);
}

Value read_unscaled(std::string_view text, int scale, const Reading& reading) {
    const std::string bytes = base64_bytes(text, reading);
    if (bytes.empty()) refuse_value(reading.column, Value::text(text), "is empty, which is no number");
    return from_twos_complement(bytes, scale, reading);
}

bool could_be_base64(std::string_view text) {
    return !text.empty() && text.size() % 4 == 0 && std::all_of(text.begin(), text.end(), [](char c) {
        return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || (c >= '/' && c <= '9') || c == '+' || c == '=';
    });
}

std::string_view special_number(std::string_view text) {
    if (text == "NAN" || text == "NaN") return "NaN";
    if (text == "POSITIVE_INFINITY" || text == "Infinity") return "Infinity";
    if (text == "NEGATIVE_INFINITY") return "-Infinity";
    return {};
}

/// Whether the source is known to have a number there, which it may print with zeros in front.
bool is_surely_number(const RawField& field, const Reading& reading) {
    if (reading.column.encoding == Encoding::Digits) return true;
    if (field.wire != nullptr) return field.wire->type.is_number();
    const Dialect dialect = reading.change.dialect;
    return reading.is_declared && (dialect == Dialect::GoldenGate || dialect == Dialect::Canal);
}

Value read_quoted_number(const RawField& field, const Reading& reading) {
    const std::string_view text = field.value.as_string();
    const Column& column = reading.column;
    if (const std::string_view special = special_number(text); !special.empty()) return from_kept(special, reading);
    if (column.encoding != Encoding::Base64) {
        const bool unsettled = column.encoding == Encoding::Unset && column.type.kind == TypeKind::Decimal &&
                               !field.wire && is_debezium(reading);
        if (!unsettled || !could_be_base64(text)) {
            if (!is_surely_number(field, reading)) require_plain_number(text, column);
            return from_record(text, reading);
        }
        if (is_digits_and_base64(text)) {
            refuse_value(column, field.value, "reads both as digits and as base64",
                         "set the column's `encoding` to `digits` or `base64` in the table's `schema`");
        }
    }
    if (column.type.is_integer()) return read_unscaled(text, 0, reading);
    if (!reading.is_declared || column.type.scale == Type::unset) {
        refuse_value(column, field.value, "is base64, and nothing tells its scale",
                     "in the table's `schema` give the column the type that it has at the source, as in decimal(12,2)");
    }
    return read_unscaled(text, column.type.scale - column.type.zeros, reading);
}

/// With no schema part, only the connector tells the scale: PostgreSQL's has cents, and SQL Server's four places.
Value read_money(const RawField& field, const Reading& reading) {
    const std::string_view text = field.value.as_string();
    const Encoding encoding = reading.column.encoding;
    if (encoding == Encoding::Base64)
        return read_unscaled(text, reading.change.database_kind == database_kinds::postgres ? 2 : 4, reading);
    if (encoding == Encoding::Unset && could_be_base64(text)) {
        refuse_value(reading.column, field.value, "can be base64, and nothing tells its scale",
                     "set the column's `encoding` to `base64` or `digits` in the table's `schema`");
    }
    return from_record(text, reading);
}

/// `bytes` are little-endian. A `width` of 0 takes as many bits as are used.
Value read_bits(std::string bytes, std::size_t width, const Reading& reading) {
    const Type& type = reading.column.type;
    if (width == 0 && type.family() == Family::Bits && type.is_fixed) width = static_cast<std::size_t>(type.limit);
    if (type.is_number() || type.kind == TypeKind::Boolean) {
        bytes += '\0';
        std::reverse(bytes.begin(), bytes.end());
        return from_twos_complement(bytes, 0, reading);
    }
    if (type.kind == TypeKind::Binary) {
        while (bytes.size() * 8 >= width + 8 && width != 0 && bytes.back() == '\0') bytes.pop_back();
        bytes.resize(std::max(bytes.size(), (width + 7) / 8));
        std::reverse(bytes.begin(), bytes.end());
        return from_bytes(bytes, reading);
    }
    std::string bits;
    for (std::size_t i = 0; i < bytes.size() * 8; ++i) bits += (bytes[i / 8] >> (i % 8) & 1) != 0 ? '1' : '0';
    bits.resize(std::max(bits.rfind('1') + 1, width), '0');
    std::reverse(bits.begin(), bits.end());
    return type.family() == Family::Bits || type.is_text()
               ? from_record(bits, reading)
               : converted(Value::text(bits), other_type("varbit"), reading);
}

Value read_bit_number(std::string_view text, std::size_t width, const Reading& reading) {
    const auto number = whole_number<std::uint64_t>(text);
    if (!number) refuse_value(reading.column, Value::text(text), "is not the number of a bit field");
    std::string bytes;
    for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(*number >> shift);
    return read_bits(std::move(bytes), width, reading);
}

std::optional<std::string> labels_of(std::uint64_t number, const WireType& wire) {
    const std::vector<std::string>& labels = wire.labels;
    if (wire.form == Form::Enum) {
        if (number > labels.size()) return std::nullopt;
        return number == 0 ? std::string() : labels[number - 1];
    }
    if (labels.size() < 64 && number >> labels.size() != 0) return std::nullopt;
    std::vector<std::string> chosen;
    for (std::size_t i = 0; i < labels.size() && i < 64; ++i) {
        if ((number >> i & 1) != 0) chosen.push_back(labels[i]);
    }
    return join(chosen, ",");
}

Value read_labels(std::string_view text, const WireType& wire, const Reading& reading) {
    const auto number = whole_number<std::uint64_t>(text);
    if (!number || reading.column.encoding == Encoding::Text) return from_record(text, reading);
    const std::optional<std::string> labels = labels_of(*number, wire);
    const bool is_label = reading.column.encoding != Encoding::Digits &&
                          std::find(wire.labels.begin(), wire.labels.end(), text) != wire.labels.end();
    if (is_label && labels && *labels != text) {
        refuse_value(reading.column, Value::text(text), "reads both as a label and as the number of another",
                     "set the column's `encoding` to `text` for labels or to `digits` for their numbers");
    }
    if (!is_label && !labels) refuse_value(reading.column, Value::text(text), "is the number of no label");
    return from_record(is_label ? text : *labels, reading);
}

Value read_wrapped(std::string_view text, const Reading& reading) {
    const auto number = whole_number<std::int64_t>(text);
    if (!number || *number >= 0) return from_record(text, reading);
    return from_record(std::to_string(static_cast<std::uint64_t>(*number)), reading);
}

/// Whether the column has the type that `bigint unsigned` gives, under the connector that wraps it.
bool may_be_wrapped(const Reading& reading) {
    const Type& type = reading.column.type;
    return reading.change.dialect == Dialect::DebeziumMysql && type.kind == TypeKind::Decimal && type.precision == 20 &&
           type.scale == 0 && reading.column.encoding == Encoding::Unset && reading.is_declared;
}

Value read_time_number(const RawField& field, TypeKind kind, const Reading& reading) {
    const std::string_view text = time_from_number(field, kind, reading);
    // A timestamp that was just written is canonical, and need not be read again unless its fraction may be too long.
    const Type& type = reading.column.type;
    constexpr std::size_t whole_seconds = std::string_view("2024-02-29 13:05:00").size();
    const bool is_canonical = kind == TypeKind::Timestamp && type.kind == kind && text.size() >= whole_seconds &&
                              text[whole_seconds - 3] == ':' && type.precision != Type::unset &&
                              text.size() <= whole_seconds + 1 + static_cast<std::size_t>(type.precision);
    return is_canonical ? Value::text(text) : from_kept(text, reading);
}

Value read_number(const RawField& field, const Reading& reading) {
    const std::string_view text = field.value.as_string();
    const Type& type = reading.column.type;
    if (type.is_time()) return read_time_number(field, type.kind, reading);
    if (type.meaning == Family::Interval && is_debezium(reading)) {
        return from_kept(time_from_number(field, TypeKind::Time, reading), reading);
    }
    if (type.meaning == Family::Bits) return read_bit_number(text, 0, reading);
    if (text.starts_with('-') && may_be_wrapped(reading)) {
        if (!field.wire) {
            refuse_value(reading.column, field.value, "is negative, or an unsigned number that has wrapped round",
                         "set the connector's bigint.unsigned.handling.mode to precise, or the column's `encoding` to "
                         "`digits` if it is signed");
        }
        if (field.wire->type.kind == TypeKind::BigInt) return read_wrapped(text, reading);
    }
    return from_record(text, reading);
}

/// Maxwell embeds a JSON column, so a string there is a JSON string.
Value read_embedded_string(std::string_view text, const Reading& reading) {
    if (text.starts_with('{') || text.starts_with('[')) {
        refuse_value(reading.column, Value::text(text), "reads both as a JSON string and as the text of a document",
                     "set the column's `encoding` to `text` if the source keeps JSON in a text column");
    }
    return from_record(json_string(text), reading);
}

/// MariaDB's JSON is text, which Maxwell sends as a string. MySQL's is embedded, and can be a string itself.
Value read_string_or_document(std::string_view text, const Reading& reading) {
    if (text.starts_with('{') || text.starts_with('[')) return from_record(text, reading);
    if (text.starts_with('"') || text == "true" || text == "false" || text == "null" || decimal::normalize(text)) {
        refuse_value(
            reading.column, Value::text(text), "reads both as a JSON string and as the text of a document",
            "give the column the type `json` in the table's `schema`, with `encoding: text` if the source is MariaDB");
    }
    return from_record(json_string(text), reading);
}

/// For a column whose kind does not tell how a stream with no types spells its values.
Value read_by_meaning(const RawField& field, const Reading& reading) {
    const std::string_view text = field.value.as_string();
    const Type& type = reading.column.type;
    const Dialect dialect = reading.change.dialect;
    if (type.meaning == Family::Json && dialect == Dialect::Maxwell) return read_string_or_document(text, reading);
    if (type.meaning == Family::Money && is_debezium(reading)) return read_money(field, reading);
    if (type.meaning == Family::Bits && reading.column.encoding != Encoding::Text) {
        if (is_debezium(reading)) return read_bits(base64_bytes(text, reading), 0, reading);
        if (dialect == Dialect::Canal) return read_bit_number(text, 0, reading);
    }
    if (type.kind == TypeKind::Binary && dialect == Dialect::Canal)
        return from_bytes(latin1_bytes(text, reading), reading);
    return type.kind == TypeKind::Binary ? converted(field.value, {}, reading) : from_record(text, reading);
}

Value read_string(const RawField& field, const Reading& reading) {
    std::string_view text = field.value.as_string();
    if (reading.column.type.meaning && field.wire == nullptr) return read_by_meaning(field, reading);
    const Column& column = reading.column;
    const Dialect dialect = reading.change.dialect;
    const Type& sent = field.wire && field.wire->type.kind == TypeKind::Binary ? field.wire->type : column.type;
    if (sent.kind == TypeKind::Binary) return from_logged_bytes(bytes_of(field, reading), sent, reading);
    if (sent.is_number()) return read_quoted_number(field, reading);
    if (sent.is_time()) {
        if (column.encoding >= Encoding::Days && whole_number<std::int64_t>(text)) return read_number(field, reading);
        if (dialect == Dialect::Postgres) text = from_date_style(text, reading);
        if (is_debezium(reading) && sent.kind != TypeKind::TimestampTz && text.ends_with('Z')) text.remove_suffix(1);
        if (is_debezium(reading)) text = from_iso_mark(text, sent.kind, reading.arena);
    } else if (sent.kind == TypeKind::Json && dialect == Dialect::Maxwell && column.encoding != Encoding::Text) {
        return read_embedded_string(text, reading);
    }
    return from_record(text, reading);
}

Value read_json(const RawField& field, const Reading& reading) {
    const Type& type = reading.column.type;
    const Family family = type.family();
    if (family == Family::Array && reading.is_for_own_kind) {
        RawField items = field;
        if (field.flat && is_debezium(reading)) items.value = Value::text(*field.flat);
        return read_array(items, reading);
    }
    if (family == Family::Geometry && type.kind == TypeKind::Binary)
        return converted(field.value, {TypeKind::Json}, reading);
    if (field.flat && is_debezium(reading)) {
        if (type.kind == TypeKind::Binary) return from_bytes(base64_bytes(*field.flat, reading), reading);
    } else if (field.flat &&
               (family == Family::Text || family == Family::Set || family == Family::Enum || family == Family::Other)) {
        return from_record(*field.flat, reading);
    }
    if (type.kind == TypeKind::Binary) refuse_value(reading.column, field.value, "is an object or an array");
    return from_record(field.value.as_string(), reading);
}

Value read_boolean(std::string_view text, const Reading& reading) {
    const Type& type = reading.column.type;
    if (type.kind != TypeKind::Boolean && !type.is_number() && type.meaning != Family::Bits)
        return from_record(text, reading);
    return conform(Value::integer(text == "true" ? 1 : 0), reading.column, reading.arena);
}

/// For a scalar whose wire type has a form of its own.
Value read_form(const RawField& field, const Reading& reading) {
    const WireType& wire = *field.wire;
    const std::string_view text = field.value.as_string();
    const auto width = static_cast<std::size_t>(wire.size);
    switch (wire.form) {
        case Form::Unscaled:
            return field.cell == Cell::Number ? from_record(text, reading) : read_unscaled(text, wire.size, reading);
        case Form::Base64: return from_logged_bytes(base64_bytes(text, reading), wire.type, reading);
        case Form::Latin1:
            return reading.column.type.is_text() ? from_record(text, reading)
                                                 : from_logged_bytes(latin1_bytes(text, reading), wire.type, reading);
        case Form::Bits: return read_bits(base64_bytes(text, reading), width, reading);
        case Form::BitNumber: return read_bit_number(text, width, reading);
        case Form::Enum:
        case Form::Set: return read_labels(text, wire, reading);
        case Form::Wrapped: return read_wrapped(text, reading);
        default: break;
    }
    if (field.cell != Cell::Number) return read_string(field, reading);
    if (reading.column.type.is_number()) return from_record(text, reading);
    return read_time_number(field, wire.type.is_time() ? wire.type.kind : TypeKind::Time, reading);
}

/// Whether the value must be read in the type that was sent, and then converted. A text column so gets the canonical
/// text of that type, whichever format spelt it, and no column takes the bits `101` for a number's digits.
bool is_read_as_sent(const RawField& field, const Column& column) {
    if (!field.wire) return false;
    const Type& sent = field.wire->type;
    if (sent.meaning) return field.wire->form == Form::Plain && sent != column.type;
    return column.type.is_text() && (sent.is_time() || sent.kind == TypeKind::Decimal);
}

/// PostgreSQL prints each key in quotes, so its own text never starts with a brace.
bool is_hstore_as_json(const RawField& field, const Reading& reading) {
    return reading.is_for_own_kind && (field.cell == Cell::String || field.cell == Cell::Json) &&
           field.value.as_string().starts_with('{') && is_hstore(reading.column.type);
}

}  // namespace

bool is_digits_and_base64(std::string_view text) {
    return could_be_base64(text) && text.find_first_not_of("0123456789+eE") == std::string_view::npos &&
           decimal::normalize(text);
}

Value read_value(const RawField& field, const Reading& reading) {
    if (is_hstore_as_json(field, reading)) return converted(field.value, {TypeKind::Json}, reading);
    switch (field.cell) {
        case Cell::Absent:
        case Cell::Unavailable: return {};
        case Cell::Null: return Value::null();
        case Cell::Given: return conform(copy_into(reading.arena, field.value), reading.column, reading.arena);
        case Cell::Boolean: return read_boolean(field.value.as_string(), reading);
        case Cell::Json: return read_json(field, reading);
        case Cell::Number:
        case Cell::String: break;
    }
    if (is_read_as_sent(field, reading.column)) {
        const Column sent{reading.column.name, field.wire->type};
        const Value value = read_value(field, {reading.change, sent, false, reading.date_order, reading.arena});
        return sent.type.meaning ? converted(value, sent.type, reading) : from_kept(value.as_string(), reading);
    }
    if (field.wire && field.wire->form != Form::Plain) return read_form(field, reading);
    return field.cell == Cell::Number ? read_number(field, reading) : read_string(field, reading);
}

}  // namespace rh
