#pragma once

#include <cstring>

#include "model/value.hpp"

namespace rh::exits {

/// Within a pass, values with the same bits have the same text.
[[gnu::always_inline]] inline bool have_same_bits(Row a, Row b) {
    using Bits = std::uint64_t __attribute__((vector_size(sizeof(Value))));
    const auto bits_of = [](const Value& value) {
        Bits bits;
        std::memcpy(&bits, &value, sizeof bits);
        return bits;
    };
    if (a.size() != b.size()) return false;
    Bits unlike = {};
    for (std::size_t at = 0; at < a.size(); ++at) unlike |= bits_of(a[at]) ^ bits_of(b[at]);
    static_assert(sizeof unlike == 2 * sizeof unlike[0]);
    return (unlike[0] | unlike[1]) == 0;
}

}  // namespace rh::exits
