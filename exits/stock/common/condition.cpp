#include "condition.hpp"

#include <algorithm>

#include "names.hpp"
#include "predicates.hpp"

namespace stock {
namespace {

/// A value, null, or a list of them.
PredicatePointer equal_to_any(const Input& input, const rowhook::Param& values) {
    if (values.is_null()) return null_test(input);
    if (!values.is_list()) return comparison(values, input, equals, values.as<std::string>());
    std::vector<PredicatePointer> choices;
    for (const rowhook::Param& value : one_or_more(values, "[DE, FR]")) choices.push_back(equal_to_any(input, value));
    return any_of(std::move(choices));
}

/// One item of a map such as `{ge: 10, lt: 20}`.
PredicatePointer by_operator(const Input& input, const rowhook::Param& item) {
    const Names words = {"eq", "ne", "lt", "le", "lte", "gt", "ge", "gte", "in", "not_in", "like"};
    const Names symbols = {"=", "!=", "<", "<=", "<=", ">", ">=", ">=", "=", "!=", "like"};
    const std::string_view symbol = relation_of(item.key()) ? item.key() : symbols[choose(item, item.key(), words)];
    if (symbol == "like") return like(input, item.as<std::string>());
    const Relation relation = *relation_of(symbol);
    if (relation.less != relation.greater) return comparison(item, input, relation, item.as<std::string>());
    return relation.equal ? equal_to_any(input, item) : negation(equal_to_any(input, item));
}

PredicatePointer about_column(const Input& input, const rowhook::Param& wanted) {
    if (!wanted.is_map()) return equal_to_any(input, wanted);
    std::vector<PredicatePointer> parts;
    for (const rowhook::Param& item : one_or_more(wanted, "{gt: 0}")) parts.push_back(by_operator(input, item));
    return all_of(std::move(parts));
}

PredicatePointer read(const rowhook::Setup& setup, const rowhook::Param& param, std::vector<Input>& inputs) {
    if (param.is_scalar()) return parse_where(setup, param, inputs);
    std::vector<PredicatePointer> parts;
    for (const rowhook::Param& item : one_or_more(param, "\"region = 'EU' and amount > 0\"")) {
        parts.push_back(param.is_list()
                            ? read(setup, item, inputs)
                            : about_column(inputs.emplace_back(setup, item, item.key(), Input::From::source), item));
    }
    return all_of(std::move(parts));
}

}  // namespace

Condition::Condition(const rowhook::Setup& setup, const rowhook::Param& param)
    : predicate_(read(setup, param, inputs_)) {}

Answer Condition::ask(const rowhook::Call& call, Side side) const {
    const Outcomes outcomes = predicate_->run(call, side);
    if (!outcomes.can_be_true) return Answer::no;
    return outcomes.can_be_false || outcomes.can_be_null ? Answer::unknown : Answer::yes;
}

std::string_view Condition::absent_column(const rowhook::Call& call, Side side) const {
    for (const Input& input : inputs_) {
        if (!input.holder(call, side)) return input.column().name();
    }
    return {};
}

bool Condition::is_untouched(const rowhook::Call& call) const {
    return std::all_of(inputs_.begin(), inputs_.end(), [&](const Input& input) { return input.is_unchanged(call); });
}

}  // namespace stock
