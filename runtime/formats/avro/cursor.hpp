#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>

namespace rh::avro {

/// Throws RHPARSE. `complaint` follows "the Avro message".
[[noreturn]] void refuse_bytes(std::string_view complaint);

/// Takes the primitives of the binary encoding from the front of some bytes.
class Cursor {
public:
    explicit Cursor(std::string_view bytes) : rest_(bytes) {}

    [[nodiscard]] std::size_t left() const { return rest_.size(); }

    std::string_view take(std::uint64_t size) {
        if (size > rest_.size()) refuse_bytes("ends in the middle of a value");
        const std::string_view taken(rest_.data(), size);
        rest_.remove_prefix(size);
        return taken;
    }

    /// Seven bits to a byte, the lowest first, with the sign in the lowest bit of all.
    [[gnu::always_inline]] std::int64_t take_long() {
        std::uint64_t bits = 0;
        for (std::size_t done = 0;; ++done) {
            if (done == rest_.size()) refuse_bytes("ends in the middle of a value");
            const auto byte = static_cast<unsigned char>(rest_[done]);
            if (done == 9 && byte > 1) refuse_bytes("has a number of more than 64 bits");
            bits |= std::uint64_t{byte & 0x7FU} << (7 * done);
            if (byte >= 0x80) continue;
            rest_.remove_prefix(done + 1);
            return static_cast<std::int64_t>((bits >> 1) ^ (0 - (bits & 1)));
        }
    }

    std::int32_t take_int() {
        const std::int64_t number = take_long();
        if (!std::in_range<std::int32_t>(number)) refuse_bytes("has an `int` of more than 32 bits");
        return static_cast<std::int32_t>(number);
    }

    /// Of a branch or a symbol, of which there are `count`.
    std::size_t take_index(std::size_t count) {
        const auto index = static_cast<std::uint64_t>(take_long());
        if (index >= count) refuse_bytes("chooses a branch or a symbol that its schema lacks");
        return index;
    }

    std::string_view take_bytes() { return take(static_cast<std::uint64_t>(take_long())); }

    template <class Unsigned>
    Unsigned take_little_endian() {
        Unsigned bits = 0;
        for (int shift = 0; const char byte : take(sizeof(Unsigned))) {
            bits |= Unsigned{static_cast<unsigned char>(byte)} << shift;
            shift += 8;
        }
        return bits;
    }
    float take_float() { return std::bit_cast<float>(take_little_endian<std::uint32_t>()); }
    double take_double() { return std::bit_cast<double>(take_little_endian<std::uint64_t>()); }

private:
    std::string_view rest_;
};

}  // namespace rh::avro
