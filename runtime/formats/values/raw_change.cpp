#include "formats/values/raw_change.hpp"

#include <algorithm>

#include "model/types/decimal.hpp"
#include "support/digits.hpp"

namespace rh {

Type WireType::type_for(const Type& target) const {
    if (element != nullptr && target.family() == Family::Array)
        return array_of(element->type_for(target.element.front()));
    return meant && meant->family() == target.family() ? *meant : type;
}

const WireType* WireTypes::intern(WireType type) {
    const auto found = std::find(known_.begin(), known_.end(), type);
    return found != known_.end() ? &*found : &known_.emplace_back(std::move(type));
}

RawField given_field(std::string_view name, Value value, const WireType* wire) {
    const Cell cell = value.has_value() ? Cell::Given : value.is_null() ? Cell::Null : Cell::Absent;
    return {name, cell, value, wire};
}

std::optional<TypeKind> evident_kind(const RawField& field) {
    switch (field.cell) {
        case Cell::Boolean: return TypeKind::Boolean;
        case Cell::String: return TypeKind::Text;
        case Cell::Json: return TypeKind::Json;
        case Cell::Number:
            return whole_number<std::int64_t>(field.value.as_string()) ? TypeKind::BigInt : TypeKind::Decimal;
        case Cell::Given:
            switch (field.value.kind()) {
                case Value::Kind::Integer: return TypeKind::BigInt;
                case Value::Kind::Real: return TypeKind::Double;
                case Value::Kind::Bytes: return TypeKind::Binary;
                default: return TypeKind::Text;
            }
        default: return std::nullopt;
    }
}

Type first_type(const RawField& field, Dialect dialect) {
    const bool is_belied = dialect == Dialect::Canal && field.wire->type.is_number() && field.cell == Cell::String &&
                           !decimal::normalize(field.value.as_string());
    return is_belied ? Type{} : field.wire->type;
}

Type admitting(const Type& type, TypeKind kind) {
    return type.kind == kind || type.kind == TypeKind::Text ? type : widened(type, Type{kind});
}

}  // namespace rh
