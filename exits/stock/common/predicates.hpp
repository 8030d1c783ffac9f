// The parts that a condition is built from.
#pragma once

#include <memory>
#include <optional>
#include <rowhook/exit.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "input.hpp"

namespace stock {

/// Which of SQL's three truth values a predicate can have. An absent column leaves all of them open.
struct Outcomes {
    bool can_be_true = false;
    bool can_be_false = false;
    bool can_be_null = false;
};

struct Predicate {
    virtual ~Predicate() = default;
    virtual Outcomes run(const rowhook::Call& call, Side side) const = 0;
};
using PredicatePointer = std::shared_ptr<const Predicate>;

/// The orders of two values that satisfy a comparison.
struct Relation {
    bool less = false;
    bool equal = false;
    bool greater = false;
};
constexpr Relation equals{false, true, false};

/// For `=`, `!=`, `<>`, `<`, `<=`, `>` and `>=`.
std::optional<Relation> relation_of(std::string_view symbol);

PredicatePointer all_of(std::vector<PredicatePointer> parts);
PredicatePointer any_of(std::vector<PredicatePointer> parts);
PredicatePointer negation(PredicatePointer part);
PredicatePointer null_test(const Input& input);
PredicatePointer like(const Input& input, std::string pattern);
/// These refuse, at `place`, what cannot be compared with the column.
PredicatePointer comparison(const rowhook::Param& place, const Input& input, Relation relation, std::string constant);
PredicatePointer comparison(const rowhook::Param& place, const Input& input, Relation relation, const Input& other);

/// Reads a condition that is written as text, and adds the columns that it names to `inputs`.
PredicatePointer parse_where(const rowhook::Setup& setup, const rowhook::Param& text, std::vector<Input>& inputs);

}  // namespace stock
