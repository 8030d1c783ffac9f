#include "targets/sql/fit.hpp"

#include "model/types/conform.hpp"

namespace rh::sql {

Adapter fit_adapter(const Column& given, Column stored) {
    constexpr int microseconds = 6;
    if (stored.type.is_time() && stored.type.precision == Type::unset) stored.type.precision = microseconds;
    if (given.type.kind == stored.type.kind && holds(stored.type, given.type)) return {};
    return [stored](Value value, Arena& arena) { return conform(value, stored, arena); };
}

Adapter chain(Adapter first, Adapter second) {
    if (!first) return second;
    return [first = std::move(first), second = std::move(second)](Value value, Arena& arena) {
        return second(first(value, arena), arena);
    };
}

}  // namespace rh::sql
