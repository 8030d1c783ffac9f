#include "ordered.hpp"

#include <algorithm>
#include <charconv>

#include "names.hpp"

namespace stock {
namespace {

template <class T>
int order(const T& a, const T& b) {
    return a < b ? -1 : b < a ? 1 : 0;
}

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
    Number number = 0;
    const std::from_chars_result read = std::from_chars(text.data(), text.data() + text.size(), number);
    if (read.ec != std::errc() || read.ptr != text.data() + text.size()) return {};
    return number;
}

std::optional<std::int64_t> boolean_from(std::string_view text) {
    const std::string word = lower(text);
    if (word == "1" || word == "true") return 1;
    if (word == "0" || word == "false") return 0;
    return {};
}

std::optional<std::string> uuid_digits(std::string_view text) {
    std::string digits = lower(text);
    digits.erase(std::remove(digits.begin(), digits.end(), '-'), digits.end());
    if (digits.size() != 32 || digits.find_first_not_of("0123456789abcdef") != std::string::npos) return {};
    return digits;
}

}  // namespace

Family family_of(const rowhook::Column& column) {
    switch (column.type()) {
        case rowhook::Type::boolean: return Family::boolean;
        case rowhook::Type::real:
        case rowhook::Type::double_: return Family::real;
        case rowhook::Type::date:
        case rowhook::Type::timestamp:
        case rowhook::Type::timestamptz: return Family::timestamp;
        case rowhook::Type::time: return Family::time;
        case rowhook::Type::uuid: return Family::uuid;
        case rowhook::Type::char_: return Family::padded;
        default: return column.is_number() ? Family::exact : Family::text;
    }
}

std::optional<Ordered> Ordered::parse(std::string_view text, Family family) {
    const auto wrap = [](auto parsed) { return parsed ? Ordered(std::move(*parsed)) : std::optional<Ordered>(); };
    switch (family) {
        case Family::boolean: return wrap(boolean_from(text));
        case Family::exact:
        case Family::real: return parse_number(text, family);
        case Family::timestamp: return wrap(parse_timestamp(text));
        case Family::time: return wrap(parse_time(text));
        case Family::uuid: return wrap(uuid_digits(text));
        case Family::padded: return Ordered(text.substr(0, text.find_last_not_of(' ') + 1));
        case Family::text: break;
    }
    return Ordered(text);
}

std::optional<Ordered> Ordered::parse_number(std::string_view text, Family family) {
    if (text == "NaN") return Ordered(0.0, Rank::nan);
    if (text == "Infinity") return Ordered(0.0, Rank::infinity);
    if (text == "-Infinity") return Ordered(0.0, Rank::minus_infinity);
    if (family == Family::exact) {
        if (const std::optional<std::int64_t> integer = whole_text_as<std::int64_t>(text)) return Ordered(*integer);
    }
    std::optional<rowhook::Decimal> decimal = rowhook::Decimal::parse(text);
    if (!decimal) return {};
    if (family == Family::exact) return Ordered(std::move(*decimal));
    const std::optional<double> real = whole_text_as<double>(text.substr(text[0] == '+' ? 1 : 0));
    return real ? Ordered(*real) : std::optional<Ordered>();
}

Ordered Ordered::read(const rowhook::Image& image, std::size_t index, Family family) {
    if (family == Family::exact && image.value(index).kind() == RH_INTEGER) {
        return Ordered(*image.get<std::int64_t>(index));
    }
    if (std::optional<Ordered> value = parse(*image.get<std::string_view>(index), family)) return std::move(*value);
    throw rowhook::Error("RHDATA", "column " + std::string(image.columns()[index].name()) +
                                       ": the value is not of the column's type, so it cannot be compared");
}

int Ordered::compare(const Ordered& other) const {
    if (rank_ != Rank::finite || other.rank_ != Rank::finite) return order(rank_, other.rank_);
    if (content_.index() != other.content_.index()) return as_decimal().compare(other.as_decimal());
    return order(content_, other.content_);
}

rowhook::Decimal Ordered::as_decimal() const {
    const auto* integer = std::get_if<std::int64_t>(&content_);
    return integer != nullptr ? rowhook::Decimal(*integer) : std::get<rowhook::Decimal>(content_);
}

}  // namespace stock
