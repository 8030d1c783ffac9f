#include "model/row_json.hpp"

#include <cmath>

#include "model/types/conform.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

std::string value_as_json(Value value, const Type& type) {
    if (value.is_null()) return "null";
    if (type.kind == TypeKind::Boolean && value.kind() == Value::Kind::Integer) {
        return value.as_integer() != 0 ? "true" : "false";
    }
    if (value.kind() == Value::Kind::Bytes) return json_string("\\x" + to_hex(value.as_string()));
    const bool is_number =
        value.kind() == Value::Kind::Integer || (value.kind() == Value::Kind::Real && std::isfinite(value.as_real()));
    return is_number ? text_of(value) : json_string(text_of(value));
}

}  // namespace

std::string row_as_json(const Table& table, Row row) {
    std::string json = "{";
    for (std::size_t index = 0; index < row.size(); ++index) {
        if (row[index].is_absent()) continue;
        if (json.size() > 1) json += ',';
        json += json_string(table.columns[index].name) + ':' + value_as_json(row[index], table.columns[index].type);
    }
    return json + '}';
}

}  // namespace rh
