#pragma once

#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace rh {

/// Looks at 16 bytes at once. Each answer has a bit for each byte, the first byte's lowest.
class SixteenBytes {
public:
    static constexpr std::uint32_t size = 16;

    explicit SixteenBytes(const char* first) { std::memcpy(&bytes_, first, size); }

    void copy_to(char* place) const { std::memcpy(place, &bytes_, size); }

    [[nodiscard]] std::uint32_t unlike(SixteenBytes other) const { return bits_of(bytes_ != other.bytes_); }
    [[nodiscard]] std::uint32_t not_digits() const { return bits_of((bytes_ < '0') | (bytes_ > '9')); }
    /// Quotes, backslashes, control characters and bytes that are not ASCII.
    [[nodiscard]] std::uint32_t special_in_string() const {
        return bits_of((bytes_ < ' ') | (bytes_ == '"') | (bytes_ == '\\'));
    }

private:
    using Vector = signed char __attribute__((vector_size(size)));

    template <class Answers>
    static std::uint32_t bits_of(Answers answers) {
#ifdef __SSE2__
        return static_cast<std::uint32_t>(_mm_movemask_epi8(reinterpret_cast<__m128i>(answers)));
#else
        std::uint32_t bits = 0;
        for (std::uint32_t at = 0; at < size; ++at) bits |= (answers[at] & 1U) << at;
        return bits;
#endif
    }

    Vector bytes_;
};

}  // namespace rh
