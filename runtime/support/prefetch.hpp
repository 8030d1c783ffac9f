#pragma once

#include <cstddef>
#include <cstdint>

namespace rh {

/// Asks for cache lines that will soon be read. Any address will do, null too.
///
/// g++ drops the call of a function that only prefetches, so a helper around this must be inlined as well.
template <std::size_t lines>
[[gnu::always_inline]] inline void prefetch(const void* first) {
    constexpr std::size_t line_bytes = 64;
    if constexpr (lines > 1) prefetch<lines - 1>(first);
    const std::uintptr_t last = reinterpret_cast<std::uintptr_t>(first) + (lines - 1) * line_bytes;
    __builtin_prefetch(reinterpret_cast<const void*>(last));
}

}  // namespace rh
