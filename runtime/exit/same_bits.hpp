#pragma once

#include "model/value.hpp"
#include "support/sixteen_bytes.hpp"

namespace rh::exits {

inline bool are_32_bytes_alike(const char* a, const char* b) {
    return (SixteenBytes(a).unlike(SixteenBytes(b)) | SixteenBytes(a + 16).unlike(SixteenBytes(b + 16))) == 0;
}

/// Within a pass, values with the same bits have the same text.
inline bool have_same_bits(Row a, Row b) {
    static_assert(sizeof(Value) == SixteenBytes::size);
    const auto bits = [](const Value& value) { return SixteenBytes(reinterpret_cast<const char*>(&value)); };
    if (a.size() != b.size()) return false;
    std::uint32_t unlike = 0;
    for (std::size_t at = 0; at < a.size(); ++at) unlike |= bits(a[at]).unlike(bits(b[at]));
    return unlike == 0;
}

}  // namespace rh::exits
