#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

/// Users' names as they can stand in C and C++ source.
namespace rh::exits {

/// Letters, digits and underscores that start with a letter or one underscore.
std::string c_spelling(std::string_view name);

/// `wanted`, or that with the first number that makes it new in `taken`, to which it is added.
std::string claim_name(const std::string& wanted, std::set<std::string>& taken);

/// A different member name for each column. A column whose own name will do keeps it.
std::vector<std::string> member_names(const std::vector<std::string>& columns);

std::string c_string(std::string_view text);
/// Text that can stand inside a block comment.
std::string c_comment(std::string_view text);

}  // namespace rh::exits
