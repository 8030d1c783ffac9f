#include "predicates.hpp"

#include <utility>

#include "ordered.hpp"

namespace stock {
namespace {

constexpr Outcomes anything{true, true, true};
constexpr Outcomes null{false, false, true};

Outcomes exactly(bool truth) {
    return {truth, !truth, false};
}

Outcomes both(Outcomes a, Outcomes b) {
    return {a.can_be_true && b.can_be_true, a.can_be_false || b.can_be_false,
            (a.can_be_null && (b.can_be_true || b.can_be_null)) || (a.can_be_true && b.can_be_null)};
}

template <class Function>
PredicatePointer predicate(Function function) {
    struct Holder : Predicate {
        explicit Holder(Function given) : held(std::move(given)) {}
        Outcomes run(const rowhook::Call& call, Side side) const override { return held(call, side); }
        Function held;
    };
    return std::make_shared<Holder>(std::move(function));
}

/// `judge` gets the image that holds the column, unless that is absent or NULL.
template <class Judge>
Outcomes with_value(const Input& input, const rowhook::Call& call, Side side, Judge judge) {
    const std::optional<rowhook::Image> image = input.holder(call, side);
    if (!image) return anything;
    return image->is_null(input.index()) ? null : judge(*image);
}

Outcomes satisfies(Relation relation, int order) {
    return exactly(order < 0 ? relation.less : order == 0 ? relation.equal : relation.greater);
}

std::string described(const Input& input) {
    return std::string(input.column().name()) + " (" + std::string(input.column().type_name()) + ")";
}

std::size_t after_character(std::string_view text, std::size_t at) {
    for (++at; at < text.size() && (text[at] & 0xC0) == 0x80;) ++at;
    return at;
}

bool is_like(std::string_view text, std::string_view pattern) {
    std::size_t at = 0;
    std::size_t in_pattern = 0;
    // Where to go on from if the last % must take one more character.
    std::size_t retry_at = 0;
    std::size_t retry_in_pattern = std::string_view::npos;
    while (at < text.size()) {
        const std::string_view next = pattern.substr(in_pattern, 2);
        const bool is_escaped = next.size() == 2 && next[0] == '\\';
        if (next.substr(0, 1) == "%") {
            retry_in_pattern = ++in_pattern;
            retry_at = at;
        } else if (next.substr(0, 1) == "_") {
            ++in_pattern;
            at = after_character(text, at);
        } else if (!next.empty() && next[is_escaped ? 1 : 0] == text[at]) {
            in_pattern += is_escaped ? 2 : 1;
            ++at;
        } else if (retry_in_pattern != std::string_view::npos) {
            in_pattern = retry_in_pattern;
            at = retry_at = after_character(text, retry_at);
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('%', in_pattern) == std::string_view::npos;
}

/// The family in which two columns are compared.
std::optional<Family> shared_family(Family a, Family b) {
    const auto are = [&](Family x, Family y) { return (a == x && b == y) || (a == y && b == x); };
    if (a == b) return a;
    if (are(Family::exact, Family::real)) return Family::exact;
    if (are(Family::padded, Family::text)) return Family::padded;
    return {};
}

}  // namespace

std::optional<Relation> relation_of(std::string_view symbol) {
    if (symbol == "=" || symbol == "==") return equals;
    if (symbol == "!=" || symbol == "<>") return Relation{true, false, true};
    if (symbol == "<" || symbol == "<=") return Relation{true, symbol == "<=", false};
    if (symbol == ">" || symbol == ">=") return Relation{false, symbol == ">=", true};
    return {};
}

PredicatePointer all_of(std::vector<PredicatePointer> parts) {
    if (parts.size() == 1) return parts.front();
    return predicate([parts = std::move(parts)](const rowhook::Call& call, Side side) {
        Outcomes outcomes = exactly(true);
        for (const PredicatePointer& part : parts) outcomes = both(outcomes, part->run(call, side));
        return outcomes;
    });
}

PredicatePointer any_of(std::vector<PredicatePointer> parts) {
    if (parts.size() == 1) return parts.front();
    for (PredicatePointer& part : parts) part = negation(part);
    return negation(all_of(std::move(parts)));
}

PredicatePointer negation(PredicatePointer part) {
    return predicate([part = std::move(part)](const rowhook::Call& call, Side side) {
        const Outcomes outcomes = part->run(call, side);
        return Outcomes{outcomes.can_be_false, outcomes.can_be_true, outcomes.can_be_null};
    });
}

PredicatePointer null_test(const Input& input) {
    return predicate([input](const rowhook::Call& call, Side side) {
        const std::optional<rowhook::Image> image = input.holder(call, side);
        return image ? exactly(image->is_null(input.index())) : Outcomes{true, true, false};
    });
}

PredicatePointer like(const Input& input, std::string pattern) {
    return predicate([input, pattern = std::move(pattern)](const rowhook::Call& call, Side side) {
        return with_value(input, call, side, [&](const rowhook::Image& image) {
            return exactly(is_like(*image.get<std::string_view>(input.index()), pattern));
        });
    });
}

PredicatePointer comparison(const rowhook::Param& place, const Input& input, Relation relation, std::string constant) {
    const Family family = family_of(input.column());
    // `value` can point into the text, which therefore must not move.
    const auto text = std::make_shared<const std::string>(std::move(constant));
    const std::optional<Ordered> value = Ordered::parse(*text, family);
    if (!value) place.refuse("compares " + described(input) + " with '" + *text + "', which is not of that type");
    return predicate([input, relation, family, text, value](const rowhook::Call& call, Side side) {
        return with_value(input, call, side, [&](const rowhook::Image& image) {
            return satisfies(relation, Ordered::read(image, input.index(), family).compare(*value));
        });
    });
}

PredicatePointer comparison(const rowhook::Param& place, const Input& input, Relation relation, const Input& other) {
    const std::optional<Family> family = shared_family(family_of(input.column()), family_of(other.column()));
    if (!family)
        place.refuse("compares " + described(input) + " with " + described(other) + ", but they differ in type");
    return predicate([input, relation, other, family](const rowhook::Call& call, Side side) {
        return with_value(input, call, side, [&](const rowhook::Image& left) {
            return with_value(other, call, side, [&](const rowhook::Image& right) {
                const Ordered value = Ordered::read(left, input.index(), *family);
                return satisfies(relation, value.compare(Ordered::read(right, other.index(), *family)));
            });
        });
    });
}

}  // namespace stock
