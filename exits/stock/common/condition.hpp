// The conditions of `filter` and `require`.
#pragma once

#include <memory>
#include <rowhook/exit.hpp>
#include <string_view>
#include <vector>

#include "input.hpp"

namespace stock {

/// `unknown` where the answer depends on an absent column. A comparison with NULL is `no`, as in a WHERE clause.
enum class Answer { no, unknown, yes };

struct Predicate;

class Condition {
public:
    /// From text like a WHERE clause, a map from columns to values, or a list of conditions that must all hold.
    Condition(const rowhook::Setup& setup, const rowhook::Param& param);

    Answer ask(const rowhook::Call& call, Side side) const;
    /// After an `unknown`, a column that was missing.
    std::string_view absent_column(const rowhook::Call& call, Side side) const;
    /// The change is an update that leaves out every column of the condition.
    bool is_untouched(const rowhook::Call& call) const;

private:
    std::vector<Input> inputs_;
    std::shared_ptr<const Predicate> predicate_;
};

}  // namespace stock
