#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "exit_host/classic/classic_layout.hpp"

namespace rh::exits {

/// Gathers the bits in which pieces of memory differ, so that many comparisons end in one branch.
class Difference {
public:
    template <std::size_t size>
    [[gnu::always_inline]] void add(const void* a, const void* b) {
        if constexpr (size == sizeof narrow_) {
            gather(narrow_, a, b);
        } else {
            static_assert(size % sizeof wide_ == 0);
#pragma GCC unroll 4
            for (std::size_t at = 0; at < size; at += sizeof wide_)
                gather(wide_, static_cast<const char*>(a) + at, static_cast<const char*>(b) + at);
        }
    }

    [[nodiscard, gnu::always_inline]] bool is_none() const {
        const auto halves = __builtin_shufflevector(wide_, wide_, 0, 1) | __builtin_shufflevector(wide_, wide_, 2, 3);
        return (halves[0] | halves[1] | narrow_) == 0;
    }

    using Wide = std::uint64_t __attribute__((vector_size(32)));

private:
    template <class Bits>
    [[gnu::always_inline]] static void gather(Bits& into, const void* a, const void* b) {
        Bits first;
        Bits second;
        std::memcpy(&first, a, sizeof first);
        std::memcpy(&second, b, sizeof second);
        into |= first ^ second;
    }

    Wide wide_ = {};
    std::uint64_t narrow_ = 0;
};

/// The memory of one struct and its indicators, between guards: a short overrun spoils a known pattern, and a long one
/// hits a page that cannot be written.
class GuardedMemory {
public:
    /// It is made of whole cache lines.
    static constexpr std::size_t line_size = 64;

    /// `slack` bytes, in whole lines, lie between the two guards.
    GuardedMemory(const StructLayout& layout, std::size_t slack);
    ~GuardedMemory();
    GuardedMemory(const GuardedMemory&) = delete;
    GuardedMemory& operator=(const GuardedMemory&) = delete;

    /// The indicators come first.
    [[nodiscard]] char* first() const { return first_; }
    [[nodiscard]] std::uint8_t* indicators() const { return reinterpret_cast<std::uint8_t*>(first_); }
    [[nodiscard]] char* data() const { return data_; }

    [[gnu::always_inline]] void check_guards(Difference& damage) const {
        damage.add<short_fence>(indicators_end_, pattern);
        damage.add<fence>(end_, pattern);
    }
    /// Zeroes all, and mends the guards.
    void reset();

private:
    static constexpr std::size_t fence = 32;
    static constexpr std::size_t short_fence = 8;
    static constexpr char pattern[fence + 1] =
        "\xA5\xC3\x96\xE1\xB4\xD2\x87\xF0\xA5\xC3\x96\xE1\xB4\xD2\x87\xF0"
        "\xA5\xC3\x96\xE1\xB4\xD2\x87\xF0\xA5\xC3\x96\xE1\xB4\xD2\x87\xF0";

    void draw_patterns();

    char* first_;
    char* indicators_end_;
    char* data_;
    char* end_;
    char* pages_;
    std::size_t mapped_;
};

template <class T>
T peek(const char* place) {
    T number;
    std::memcpy(&number, place, sizeof number);
    return number;
}

}  // namespace rh::exits
