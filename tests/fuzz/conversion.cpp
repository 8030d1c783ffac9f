// Input: two type names and a value of the first, a line each.
#include "model/conversion/conversion.hpp"

#include "fuzz.hpp"

using namespace rh;

FUZZ(input) {
    const std::optional<Type> from = parse_type(fuzz::take_until(input, '\n'));
    const std::optional<Type> to = parse_type(fuzz::take_until(input, '\n'));
    if (!from || !to) return;
    Arena arena;
    const Value given = from->kind == TypeKind::Binary ? Value::bytes(input) : Value::text(input);
    const std::optional<Value> value = fuzz::unless_refused([&] { return conform(given, {"from", *from}, arena); });
    if (!value) return;

    const Column column{"to", *to};
    const std::optional<Value> result = fuzz::unless_refused([&] { return Converter(*from, column)(*value, arena); });
    EXPECT(result == fuzz::unless_refused([&] { return convert(*value, *from, column, arena); }));
    if (!result) return;
    EXPECT(judge_conversion(*from, *to) != Conversion::Refused);
    // A target converts once more what the mapping has made, and must not refuse it.
    EXPECT(fuzz::unless_refused([&] { return convert(*result, *to, column, arena); }));
}
