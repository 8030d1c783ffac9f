#include "model/conversion/conversion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "model/conversion/array.hpp"
#include "model/conversion/bits.hpp"
#include "model/conversion/geometry.hpp"
#include "model/conversion/hstore.hpp"
#include "model/conversion/limits.hpp"
#include "model/types/conform.hpp"
#include "support/digits.hpp"
#include "support/utf8.hpp"

namespace rh {
namespace {

using Step = ConversionRule::Step;

Value as_it_is(Value value, const Type& /*from*/, const Column& to, Arena& arena) {
    return conform(value, to, arena);
}

Value refused(Value value, const Type& from, const Column& to, Arena& /*arena*/) {
    refuse_value(
        to, value, fmt::format("is of the type {}, which has no conversion into this one", to_string(from)),
        "change the column's type, give the column another type in the table's `schema`, or set it in an exit");
}

Value number_from_text(Value value, const Type& /*from*/, const Column& to, Arena& arena) {
    if (value.is_string()) require_plain_number(value.as_string(), to);
    if (value.is_string() && to.type.meaning == Family::Money) amount_of(value, to);
    return conform(value, to, arena);
}

Value char_from_varchar(Value value, const Type& from, const Column& to, Arena& arena) {
    // A stream gives a padded char(n) as plain text.
    const bool is_padded =
        from.kind == TypeKind::Text && std::cmp_equal(count_characters(value.as_string()), to.type.length);
    if (!is_padded && value.as_string().ends_with(' '))
        refuse_value(to, value, "would lose its trailing blanks", "declare it VARCHAR");
    return conform(value, to, arena);
}

Value number_from_money(Value value, const Type& /*from*/, const Column& to, Arena& arena) {
    return conform(Value::text(arena.copy(amount_of(value, to))), to, arena);
}

/// Where two types that are known only by name differ, nothing tells what one would make of the other's text.
bool are_strangers(const Type& from, const Type& to) {
    if (from.family() == Family::Other && to.family() == Family::Other) return !have_one_name(from, to);
    if (from.family() == Family::Json && to.family() == Family::Other) return !is_hstore(to);
    return from.family() == Family::Array && to.family() == Family::Array &&
           judge_conversion(from.element.front(), to.element.front()) == Conversion::Refused;
}

Step step_between(const Type& from, const Type& to) {
    const Family into = to.family();
    // A target calls an enum so where it knows one, and a source only names it.
    if (into == Family::Enum && to.labels.empty() && have_one_name(from, to)) return as_it_is;
    if (are_strangers(from, to)) return refused;
    if (from.family() == Family::Text && from.kind != TypeKind::Char && to.kind == TypeKind::Char)
        return char_from_varchar;
    for (const ConversionRule& rule : conversion_rules()) {
        if (rule.from == from.family() && std::ranges::count(rule.to, into) > 0) return rule.step;
    }
    return into == from.family() || into == Family::Text ? as_it_is : refused;
}

}  // namespace

std::span<const ConversionRule> conversion_rules() {
    using enum Family;
    static const std::vector<ConversionRule> rules = {
        {Boolean, {Integer, Float, Decimal, Bits}, as_it_is, "As 0 or 1"},
        {Integer, {Boolean, Float, Decimal, Money, Json}, as_it_is, ""},
        {Integer, {Bits}, bits_from_number, "In base 2: 5 is `0101` in `bit(4)`"},
        {Integer, {Enum}, as_it_is, "As a label, never as a label's position"},
        {Float, {Boolean, Integer, Decimal, Money, Json}, as_it_is, "By its shortest digits"},
        {Decimal, {Boolean, Integer, Float, Money, Json}, as_it_is, ""},
        {Decimal, {Bits}, bits_from_number, "In base 2"},
        {Money, {Integer, Float, Decimal}, number_from_money, "If it is written as `-$1,234.50` or as plain digits"},
        {Text, {Integer, Float, Decimal, Money}, number_from_text, "Not `007`, `+7` or `7e0`"},
        {Text,
         {Boolean, Json, Uuid, Bits, Date, Time, TimeTz, Timestamp, TimestampTz, Interval, Enum, Set, Address},
         as_it_is,
         "If it spells such a value"},
        {Text, {Binary}, as_it_is, "As its bytes in UTF-8"},
        {Text, {Array}, array_from_text, "If it is written as `{1,2}`"},
        {Text, {Geometry, Point}, spatial_from, "If it is WKT, EWKB in hexadecimal, or `(x,y)`"},
        {Text, {Other}, as_it_is, "As the server reads that type"},
        {Json, {Integer, Float, Decimal}, number_from_text, "If it is a number"},
        {Json, {Geometry, Point}, spatial_from, "If it is Debezium's `wkb` and `srid`"},
        {Json, {Other}, hstore_from_json, "Only into `hstore`, if it is an object of strings and nulls"},
        {Binary, {Json, Other}, as_it_is, "If it is text in UTF-8"},
        {Binary, {Geometry, Point}, spatial_from, "If it is MySQL's SRID and WKB"},
        {Bits, {Boolean, Integer, Decimal}, number_from_bits, "In base 2: `0101` is 5"},
        {Bits, {Binary}, bytes_from_bits, "The bytes of that number"},
        {Date, {Timestamp, TimestampTz}, as_it_is, "At midnight, UTC"},
        {Time, {TimeTz, Interval}, as_it_is, "In UTC; as a span of time"},
        {TimeTz, {Time}, as_it_is, "If it is in UTC"},
        {Timestamp, {Date, TimestampTz}, as_it_is, "If it is at midnight; in UTC"},
        {TimestampTz, {Date, Timestamp}, as_it_is, "If it is at midnight; in UTC"},
        {Interval, {Time}, as_it_is, "If it is written as a time"},
        {Array, {Array}, array_from_array, "Each element by this table"},
        {Array, {Json}, json_from_array, "As a JSON array"},
        {Enum, {Set}, as_it_is, ""},
        {Set, {Enum}, as_it_is, "If it has one label"},
        {Geometry, {Geometry, Point}, spatial_from, "With its SRID, in two dimensions"},
        {Point, {Geometry, Point}, spatial_from, "With no SRID"},
        {Other, {Integer, Float, Decimal, Money}, number_from_text, "As text, since it can be a domain"},
        {Other,
         {Boolean, Json, Uuid, Date, Time, TimeTz, Timestamp, TimestampTz, Interval, Enum, Set, Address},
         as_it_is,
         "As text, since it can be a domain or an enum"},
    };
    return rules;
}

std::string_view name_of(Family family) {
    constexpr std::array<std::string_view, static_cast<std::size_t>(Family::Other) + 1> names{
        "boolean", "integer", "float", "decimal",  "money",  "text",      "json",        "uuid",
        "binary",  "bits",    "date",  "time",     "timetz", "timestamp", "timestamptz", "interval",
        "array",   "enum",    "set",   "geometry", "point",  "address",   "other"};
    return names.at(static_cast<std::size_t>(family));
}

Conversion judge_conversion(const Type& from, const Type& to) {
    const Step step = step_between(from, to);
    if (step == refused) return Conversion::Refused;
    if (to.family() == Family::Enum && to.labels.empty() && have_one_name(from, to)) return Conversion::Exact;
    if (step == array_from_array) return judge_conversion(from.element.front(), to.element.front());
    const bool needs_full_length = to.is_fixed && to.length != Type::unset && from != to;
    const bool takes_only_some =
        to.meaning && to.kind != TypeKind::Boolean && to.family() != Family::Text && to.family() != from.family();
    const bool is_exact = holds(to, from) && !needs_full_length && !takes_only_some && step != char_from_varchar;
    return is_exact ? Conversion::Exact : Conversion::Checked;
}

Converter::Converter(Type from, Column to)
    : from_(std::move(from)),
      to_(std::move(to)),
      step_(step_between(from_, to_.type)),
      // The step of an array has checked each element.
      has_limits_(has_limits(to_.type) && to_.type.family() != Family::Array) {}

Value Converter::operator()(Value value, Arena& arena) const {
    if (!value.has_value()) return value;
    value = step_(value, from_, to_, arena);
    return has_limits_ ? within_limits(value, to_, arena) : value;
}

Value convert(Value value, const Type& from, const Column& to, Arena& arena) {
    if (!value.has_value()) return value;
    value = step_between(from, to.type)(value, from, to, arena);
    return to.type.family() != Family::Array && has_limits(to.type) ? within_limits(value, to, arena) : value;
}

void require_plain_number(std::string_view text, const Column& column) {
    const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
    const char* const after = after_digits(digits.begin(), digits.end());
    const bool has_zero_in_front = digits.starts_with('0') && after > digits.begin() + 1;
    // Programs print an exponent after a point or with a sign, and `12e3` is more likely a code.
    const bool has_bare_exponent =
        after > digits.begin() && digits.end() - after > 1 && (*after | ' ') == 'e' && is_digit(after[1]);
    if (!has_zero_in_front && !has_bare_exponent && !text.starts_with('+')) return;
    refuse_value(column, Value::text(text), "is text that a number would not keep as it is written",
                 "make the column text, or give it a numeric type and `encoding: digits` in the table's `schema`");
}

}  // namespace rh
