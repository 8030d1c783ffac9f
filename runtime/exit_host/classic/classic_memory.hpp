#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "exit_host/classic/classic_layout.hpp"

namespace rh::exits {

/// The memory of one struct and its indicators, between guards: a short overrun spoils a known pattern, and a long one
/// hits a page that cannot be written.
class GuardedMemory {
public:
    /// It is made of whole cache lines.
    static constexpr std::size_t line_size = 64;

    explicit GuardedMemory(const StructLayout& layout);
    ~GuardedMemory();
    GuardedMemory(const GuardedMemory&) = delete;
    GuardedMemory& operator=(const GuardedMemory&) = delete;

    /// The indicators come first.
    [[nodiscard]] char* first() const { return first_; }
    [[nodiscard]] std::uint8_t* indicators() const { return reinterpret_cast<std::uint8_t*>(first_); }
    [[nodiscard]] char* data() const { return data_; }

    [[nodiscard]] bool is_intact() const {
        return std::memcmp(indicators_end_, pattern, short_fence) == 0 && std::memcmp(end_, pattern, fence) == 0;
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
