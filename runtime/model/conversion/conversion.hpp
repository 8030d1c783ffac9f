#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "model/arena.hpp"
#include "model/table.hpp"
#include "model/value.hpp"

/// The one table of conversions. A value goes from one type into another only by a line of it, and never because a
/// server would take its text:
///
/// 1. A decoder reads the value as its source's type, with `conform`.
/// 2. The mapping's `Converter` finds the line for the two families, and takes its step.
/// 3. `within_limits` checks what `conform` cannot, for the types that are carried as text.
///
/// The targets do steps 2 and 3 again against their catalogs, which covers what exits have set.
namespace rh {

enum class Conversion : std::uint8_t {
    Exact,    ///< Every value fits.
    Checked,  ///< Each value arrives as it is, or is refused.
    Refused,  ///< Only NULL passes.
};

Conversion judge_conversion(const Type& from, const Type& to);

struct ConversionRule {
    using Step = Value (*)(Value value, const Type& from, const Column& to, Arena& arena);

    Family from;
    std::vector<Family> to;
    Step step;
    std::string_view remark;  ///< For the manual.
};

/// Beside these, each family goes into itself and into text.
std::span<const ConversionRule> conversion_rules();
std::string_view name_of(Family family);

/// Takes the values of one type into a column.
class Converter {
public:
    Converter(Type from, Column to);

    /// `value` conforms to the first type, and the result to the column. Absent and NULL pass through. Throws RHDATA.
    Value operator()(Value value, Arena& arena) const;

private:
    Type from_;
    Column to_;
    ConversionRule::Step step_;
    bool has_limits_;
};

/// As a `Converter` that is used once.
Value convert(Value value, const Type& from, const Column& to, Arena& arena);

/// Refuses text that has a part which its number would lose, as `007` and `+1` have.
void require_plain_number(std::string_view text, const Column& column);

}  // namespace rh
