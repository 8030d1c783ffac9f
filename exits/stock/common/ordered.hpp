#pragma once

#include <cstdint>
#include <optional>
#include <rowhook/exit.hpp>
#include <string>
#include <string_view>
#include <variant>

#include "moment.hpp"

namespace stock {

/// Types whose values can be compared with each other.
enum class Family { boolean, exact, real, timestamp, time, uuid, padded, text };

Family family_of(const rowhook::Column& column);

/// A value in the form that its type is ordered by. Text is only pointed to, unless it had to be rewritten.
class Ordered {
public:
    /// Empty where the text is not a value of the family.
    static std::optional<Ordered> parse(std::string_view text, Family family);
    /// Of a column that is neither NULL nor absent.
    static Ordered read(const rowhook::Image& image, std::size_t index, Family family);

    /// Below, at or above 0. Both are of one family. NaN is the largest number, as in PostgreSQL.
    int compare(const Ordered& other) const;

private:
    enum class Rank { minus_infinity, finite, infinity, nan };
    using Content = std::variant<std::int64_t, rowhook::Decimal, double, Moment, std::string_view, std::string>;

    explicit Ordered(Content content, Rank rank = Rank::finite) : content_(std::move(content)), rank_(rank) {}
    static std::optional<Ordered> parse_number(std::string_view text, Family family);
    rowhook::Decimal as_decimal() const;

    Content content_;
    Rank rank_;
};

}  // namespace stock
