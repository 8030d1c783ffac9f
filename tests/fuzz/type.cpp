// Input: two type names and a value, a line each.
#include "model/types/type.hpp"

#include "fuzz.hpp"

using namespace rh;

namespace {

void expect_read_back(const Type& type) {
    const std::optional<Type> again = parse_standard_type(to_string(type));
    EXPECT(again && to_string(*again) == to_string(type) && holds(*again, type));
}

std::optional<Type> read_type(std::string_view name) {
    std::optional<Type> type = parse_type(name);
    if (type) expect_read_back(*type);
    return type;
}

/// A value of `narrow` goes into a type that holds it, and comes back the same.
void expect_held(Value value, const Type& narrow, const Type& wide, Arena& arena) {
    const Value there = conform(value, {"wide", wide}, arena);
    EXPECT(conform(there, {"narrow", narrow}, arena) == value);
}

}  // namespace

FUZZ(input) {
    const std::optional<Type> a = read_type(fuzz::take_until(input, '\n'));
    const std::optional<Type> b = read_type(fuzz::take_until(input, '\n'));
    if (!a || !b) return;
    const Type both = widened(*a, *b);
    expect_read_back(both);
    EXPECT(widened(both, *a) == both && widened(both, *b) == both);

    Arena arena;
    const std::optional<Value> value = fuzz::unless_refused([&] {
        return conform(Value::text(input), {"a", *a}, arena);
    });
    if (!value) return;
    fuzz::expect_canonical(*value, {"a", *a});
    if (holds(*b, *a)) expect_held(*value, *a, *b, arena);
    if (both.kind != TypeKind::Binary) expect_held(*value, *a, both, arena);
}
