#pragma once

#include <cstdint>
#include <optional>
#include <rowhook/exit.hpp>
#include <string>
#include <string_view>
#include <tuple>

namespace stock {

/// A date or a timestamp, counted from 1970 UTC; or a time, counted from midnight.
struct Moment {
    std::int64_t seconds = 0;
    std::int64_t nanoseconds = 0;

    friend bool operator<(const Moment& a, const Moment& b) {
        return std::tie(a.seconds, a.nanoseconds) < std::tie(b.seconds, b.nanoseconds);
    }
};

/// Reads `2024-02-29`, with an optional time, zone and `BC`, and the infinities. With no zone it is UTC.
std::optional<Moment> parse_timestamp(std::string_view text);
/// Reads `13:05` or `13:05:00.25`.
std::optional<Moment> parse_time(std::string_view text);

/// When the source changed, or the present where it does not tell.
Moment moment_of(const rowhook::Call& call);

/// Writes moments as a column of one type holds them, with at most `precision` digits of a second.
class MomentPrinter {
public:
    explicit MomentPrinter(rowhook::Type type = rowhook::Type::timestamptz, int precision = 6)
        : type_(type), precision_(precision) {}

    /// Good until the next time.
    std::string_view operator()(Moment moment);

private:
    rowhook::Type type_;
    int precision_;
    std::string text_;
    /// Most moments are in the second of the one before, with which `text_` starts.
    std::int64_t seconds_ = 0;
    std::size_t whole_size_ = 0;
};

}  // namespace stock
