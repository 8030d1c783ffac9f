#include "model/row_json.hpp"

#include <cmath>

#include "model/types/conform.hpp"
#include "support/codec.hpp"
#include "support/json_writer.hpp"

namespace rh {
namespace {

std::string value_as_json(Value value, const Type& type, BytesAs bytes_as) {
    if (value.is_null()) return "null";
    if (type.kind == TypeKind::Boolean && value.kind() == Value::Kind::Integer) {
        return value.as_integer() != 0 ? "true" : "false";
    }
    if (value.kind() == Value::Kind::Bytes)
        return json_string(bytes_as == BytesAs::Hex ? "\\x" + to_hex(value.as_string()) : to_base64(value.as_string()));
    const bool is_number =
        value.kind() == Value::Kind::Integer || (value.kind() == Value::Kind::Real && std::isfinite(value.as_real()));
    return is_number ? text_of(value) : json_string(text_of(value));
}

}  // namespace

std::string row_as_json(const Table& table, Row row, BytesAs bytes_as) {
    JsonObject json;
    for (std::size_t index = 0; index < row.size(); ++index) {
        const Column& column = table.columns[index];
        if (!row[index].is_absent()) json.add_json(column.name, value_as_json(row[index], column.type, bytes_as));
    }
    return json.str();
}

}  // namespace rh
