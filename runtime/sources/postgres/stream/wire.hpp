#pragma once

#include <cstdint>
#include <string_view>

#include "support/error.hpp"

namespace rh::postgres {

[[noreturn]] inline void fail_protocol() {
    fail(Fault::Fatal, code::source, "the source sent a message that does not follow pgoutput's protocol",
         "connect straight to a PostgreSQL server of version 13 or later");
}

/// Takes the fields of a protocol message from its front.
class WireReader {
public:
    explicit WireReader(std::string_view message) : rest_(message) {}

    std::string_view bytes(std::size_t count) {
        if (count > rest_.size()) fail_protocol();
        const std::string_view taken(rest_.data(), count);
        rest_.remove_prefix(count);
        return taken;
    }

    char byte() { return bytes(1)[0]; }

    template <class Number>
    Number number() {
        std::uint64_t bits = 0;
        for (const char c : bytes(sizeof(Number))) bits = bits << 8 | static_cast<unsigned char>(c);
        return static_cast<Number>(bits);
    }

    /// In microseconds from 1970.
    std::int64_t time() {
        const auto micros = number<std::int64_t>();
        if (micros > INT64_MAX - micros_to_2000) fail_protocol();
        return micros + micros_to_2000;
    }

    std::string_view string() {
        const std::string_view text = bytes(rest_.find('\0'));
        byte();
        return text;
    }

    [[nodiscard]] std::string_view rest() const { return rest_; }

    /// The protocol counts time from the year 2000.
    static constexpr std::int64_t micros_to_2000 = 946'684'800'000'000;

private:
    std::string_view rest_;
};

}  // namespace rh::postgres
