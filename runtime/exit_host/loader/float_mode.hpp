#pragma once

#include <cfenv>
#include <cstdint>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace rh::exits {

#if defined(__x86_64__)
/// One addition whose result differs under every other rounding mode, and where tiny numbers are flushed to zero. It
/// does not show a trap that is enabled for SSE alone, which `feenableexcept` never does.
inline bool sse_adds_as_by_default() {
    constexpr float tiny = 0x1p-140F;
    __m128 sums = _mm_set_ps(1, 1, tiny, 0);
    asm volatile("addps %1, %0" : "+x"(sums) : "x"(_mm_set_ps(0x1.8p-24F, 0x1p-25F, 0, 0)));
    const __m128i expected = _mm_castps_si128(_mm_set_ps(1 + 0x1p-23F, 1, tiny, 0));
    return _mm_movemask_epi8(_mm_cmpeq_epi32(_mm_castps_si128(sums), expected)) == 0xffff;
}
#endif

/// Whether this thread rounds to nearest, keeps tiny numbers and traps nothing. It is asked after every call of an
/// exit, and `fegetenv` would cost more than the call.
inline bool is_float_mode_default() {
#if defined(__x86_64__)
    std::uint16_t x87 = 0;
    asm volatile("fnstcw %0" : "=m"(x87));
    if (x87 != 0x37f) return false;
    // AMD is slow to read the register, and Intel can be slow with tiny numbers.
    if (__builtin_cpu_is("amd")) return sse_adds_as_by_default();
    constexpr std::uint32_t raised_flags = 0x3f;
    std::uint32_t sse = 0;
    asm volatile("stmxcsr %0" : "=m"(sse));
    return (sse & ~raised_flags) == 0x1f80;
#elif defined(__aarch64__)
    std::uint64_t control = 0;
    asm volatile("mrs %0, fpcr" : "=r"(control));
    return control == 0;
#else
    return std::fegetround() == FE_TONEAREST && ::fegetexcept() <= 0;
#endif
}

/// Has the runtime compute in the default mode while an exit calls it, and then gives the exit its own mode back.
class DefaultFloatMode {
public:
    DefaultFloatMode() : is_changed_(!is_float_mode_default()) {
        if (!is_changed_) [[likely]]
            return;
        std::fegetenv(&of_exit_);
        std::fesetenv(FE_DFL_ENV);
    }
    ~DefaultFloatMode() {
        if (is_changed_) [[unlikely]]
            std::fesetenv(&of_exit_);
    }
    DefaultFloatMode(const DefaultFloatMode&) = delete;
    DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

private:
    bool is_changed_;
    std::fenv_t of_exit_;
};

}  // namespace rh::exits
