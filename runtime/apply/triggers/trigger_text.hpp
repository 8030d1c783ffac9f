#pragma once

#include <set>
#include <string>
#include <string_view>

#include "model/reaction.hpp"

/// What can be told of a trigger from its text, without knowing its language. All names are in lower case.
namespace rh {

/// Whether a text has `name` as a whole word.
bool mentions(const std::string& text, const std::string& name);

bool equal_ignoring_space(std::string_view a, std::string_view b);

/// Of its settable columns.
struct ColumnUse {
    std::set<std::string> read;
    std::set<std::string> set;
    bool may_set_others = false;
};
ColumnUse column_use_of(const Reaction& trigger);

/// The tables that its statements are seen to write, as they are spelt there.
std::set<std::string> tables_written_by(const Reaction& reaction);

}  // namespace rh
