#include "targets/sql/fit.hpp"

#include <utility>

#include "model/conversion/conversion.hpp"
#include "model/conversion/limits.hpp"

namespace rh::sql {

Adapter fit_adapter(const Column& given, Column stored) {
    if (stored.type.precision == Type::unset) stored.type = as_a_server_keeps(stored.type);
    stored.rounds = given.rounds;
    const bool is_alike = given.type.kind == stored.type.kind && given.type.family() == stored.type.family();
    if (!is_alike || !holds(stored.type, given.type)) return Converter(given.type, std::move(stored));
    // A stream with no types and an exit give values in the column's own type, which nothing has checked yet.
    if (!has_limits(stored.type)) return {};
    return [stored](Value value, Arena& arena) { return within_limits(value, stored, arena); };
}

Adapter chain(Adapter first, Adapter second) {
    if (!first) return second;
    return [first = std::move(first), second = std::move(second)](Value value, Arena& arena) {
        return second(first(value, arena), arena);
    };
}

}  // namespace rh::sql
