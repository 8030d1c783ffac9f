// `digits`, `card` and `phone`, which replace the digits of a value and keep its other characters.
#include <algorithm>
#include <cstdint>

#include "ff1.hpp"
#include "method.hpp"
#include "text.hpp"

namespace stock {
namespace {

/// The value of a digit, or -1. In each of these scripts, a digit differs from its zero in its last byte alone.
int digit_value(char32_t character) {
    if (character < 0x660) return character >= '0' && character <= '9' ? static_cast<int>(character - '0') : -1;
    constexpr char32_t zeros[] = {0x660, 0x6F0, 0x7C0, 0x966, 0x9E6, 0xA66, 0xAE6,  0xB66,  0xBE6,  0xC66,
                                  0xCE6, 0xD66, 0xDE6, 0xE50, 0xED0, 0xF20, 0x1040, 0x17E0, 0x1810, 0xFF10};
    for (const char32_t zero : zeros) {
        if (character >= zero && character < zero + 10) return static_cast<int>(character - zero);
    }
    return -1;
}

class DigitMethod : public Method {
public:
    DigitMethod(const Site& site, std::string_view name)
        : Method(site),
          cipher_(site.key_for(name)),
          has_free_scale_(site.is(rowhook::Type::decimal) && !site.column.scale()) {}

    Datum apply(const rowhook::Call& /*call*/, Side /*side*/, Datum value) final {
        digits.clear();
        places_.clear();
        result_ = value.text;
        for (std::size_t at = 0; at < result_.size();) {
            const int digit = digit_value(take_character(result_, at));
            // The exponent of a number in JSON stays, as another could put it out of range.
            if (digit < 0 && value.kind == Kind::number && (result_[at - 1] | 0x20) == 'e') break;
            if (digit < 0) continue;
            digits.push_back(static_cast<std::uint8_t>(digit));
            places_.push_back(at - 1);
            result_[at - 1] = static_cast<char>(result_[at - 1] - digit);
        }
        if (digits.empty()) return value;
        replace_digits(value.kind, value.text.substr(0, places_.front()));
        for (std::size_t i = 0; i < digits.size(); ++i)
            result_[places_[i]] = static_cast<char>(result_[places_[i]] + digits[i]);
        return {value.kind, result_};
    }

    std::optional<Collision> keep_apart(const UniqueIndex& /*index*/) override {
        if (!has_free_scale_) return {};
        return Collision{"other digits, such as 1.5 and 1.50, could", "give the column a scale"};
    }

protected:
    /// `lead` is the text before the first digit.
    virtual void replace_digits(Kind kind, std::string_view lead) = 0;

    /// Permutes the digits from `first` up to `end` among those of the same `class_of()`: following a permutation until
    /// it is back in a set permutes that set.
    template <class Classify>
    void permute(std::size_t first, std::size_t end, Classify class_of) {
        if (first >= end) return;
        constexpr std::size_t most_at_once = 38;
        const std::size_t count = end - first, parts = (count + most_at_once - 1) / most_at_once;
        const auto wanted = class_of();
        do {
            for (std::size_t part = 0; part < parts; ++part) {
                const std::size_t begin = count * part / parts, size = count * (part + 1) / parts - begin;
                cipher_.encrypt(&digits[first + begin], size, 10, part == 0 ? std::string() : std::to_string(part));
            }
        } while (class_of() != wanted);
    }

    /// Keeps a leading zero or the lack of one, zero itself, and whether a number needs 16, 32 or 64 bits.
    void permute_as_number(bool is_negative) {
        constexpr std::uint64_t limits[] = {INT16_MAX, INT32_MAX, INT64_MAX};
        const auto is_zero = [&] { return std::all_of(digits.begin(), digits.end(), [](auto d) { return d == 0; }); };
        // Alone in its class, it would be followed through a whole cycle.
        if (is_zero()) return;
        permute(digits[0] == 0 ? 1 : 0, digits.size(), [&] {
            if (digits[0] == 0) return is_zero() ? -2 : -1;
            if (digits.size() > 19) return 0;
            std::uint64_t number = 0;
            for (const std::uint8_t digit : digits) number = number * 10 + digit;
            int passed = 0;
            for (const std::uint64_t limit : limits) passed += number > limit + (is_negative ? 1 : 0) ? 1 : 0;
            return passed;
        });
    }

    std::vector<std::uint8_t> digits;

private:
    Ff1 cipher_;
    bool has_free_scale_;
    std::vector<std::size_t> places_;  ///< Of the last byte of each digit.
    std::string result_;
};

class Digits : public DigitMethod {
public:
    explicit Digits(const Site& site) : DigitMethod(site, "digits") {}

private:
    void replace_digits(Kind kind, std::string_view lead) override {
        permute_as_number(kind == Kind::number && lead == "-");
    }
};

/// Keeps the first digit, which tells the network, and ends in a Luhn check digit.
class Card : public DigitMethod {
public:
    explicit Card(const Site& site) : DigitMethod(site, "card") {}

    std::optional<Collision> keep_apart(const UniqueIndex& index) override {
        is_unique_ = true;
        return DigitMethod::keep_apart(index);
    }

private:
    static constexpr std::size_t shortest_card = 8;

    void replace_digits(Kind /*kind*/, std::string_view /*lead*/) override {
        if (digits.size() < shortest_card) return permute_as_number(false);
        // It would get the same number as its twin with the right check digit.
        if (is_unique_ && digits.back() != check_digit())
            refuse_value("has a wrong check digit, in a unique column; mend it, or use digits");
        permute(1, digits.size() - 1, [] { return 0; });
        digits.back() = check_digit();
    }

    std::uint8_t check_digit() const {
        unsigned sum = 0;
        for (std::size_t i = 0; i + 1 < digits.size(); ++i) {
            const unsigned term = (digits.size() - i) % 2 == 0 ? 2U * digits[i] : digits[i];
            sum += term / 10 + term % 10;
        }
        return static_cast<std::uint8_t>((10 - sum % 10) % 10);
    }

    bool is_unique_ = false;
};

/// Keeps the country code after a `+`, and a trunk prefix of 0 or 1. A number that starts with 2 to 9 still does.
class Phone : public DigitMethod {
public:
    explicit Phone(const Site& site) : DigitMethod(site, "phone") {}

private:
    void replace_digits(Kind /*kind*/, std::string_view lead) override {
        std::size_t first = lead.find('+') == std::string_view::npos ? 0 : country_code_length();
        if (first < digits.size() && digits[first] < 2) ++first;
        permute(first, digits.size(), [&] { return digits[first] < 2; });
    }

    std::size_t country_code_length() const {
        // By the first digit, the second digits of the codes that have two.
        constexpr std::string_view seconds[] = {"",         "",        "07", "0123469", "013456789",
                                                "12345678", "0123456", "",   "1246",    "0123458"};
        if (digits[0] < 2 || digits[0] == 7 || digits.size() < 2) return 1;
        return seconds[digits[0]].find(static_cast<char>('0' + digits[1])) == std::string_view::npos ? 3 : 2;
    }
};

/// The narrower integers could not hold every result.
void require_room_for_any_digits(const Site& site, std::string_view name) {
    if (site.takes_text() || site.is(rowhook::Type::bigint) || site.is(rowhook::Type::decimal)) return;
    site.refuse_type(std::string(name) + " is for text, bigint and decimal; use digits for other integers");
}

}  // namespace

MethodPointer make_digits(const Site& site, const rowhook::Param& /*options*/) {
    if (!site.takes_text() && !site.is_integer() && !site.is(rowhook::Type::decimal))
        site.refuse_type("digits is for text, integers and decimal");
    return std::make_unique<Digits>(site);
}

MethodPointer make_card(const Site& site, const rowhook::Param& /*options*/) {
    require_room_for_any_digits(site, "card");
    return std::make_unique<Card>(site);
}

MethodPointer make_phone(const Site& site, const rowhook::Param& /*options*/) {
    require_room_for_any_digits(site, "phone");
    return std::make_unique<Phone>(site);
}

}  // namespace stock
