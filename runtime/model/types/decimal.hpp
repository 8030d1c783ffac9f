#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/arena.hpp"

/// Exact decimals of any width, held as text. `NaN`, `Infinity` and `-Infinity` are decimals too.
namespace rh::decimal {

/// Plain digits for any spelling of a number (`+1.50`, `.5`, `1e3`), keeping the zeros at the end of its fraction.
std::optional<std::string> normalize(std::string_view text);

/// A normalized decimal with just `scale` digits after the point; nothing where that would drop a digit other than 0.
std::optional<std::string> rescale(std::string_view normalized, int scale);

/// The same, rounded half away from zero. A negative `scale` counts zeros before the point.
std::string round(std::string_view normalized, int scale);

bool is_special(std::string_view normalized);

/// `units` times 10 to the power of `-scale`.
std::string_view from_units(std::int64_t units, int scale, Arena& arena);
/// The same for a big-endian two's complement integer. The time grows as the square of its length.
std::string_view from_twos_complement(std::string_view bytes, int scale, Arena& arena);
/// Room for PostgreSQL's widest numeric as such an integer.
constexpr std::size_t most_bytes = std::size_t{64} * 1024;

/// These take normalized decimals. A sum has the larger of the two scales.
std::string add(std::string_view a, std::string_view b);
std::string negate(std::string_view a);
int compare(std::string_view a, std::string_view b);

}  // namespace rh::decimal
