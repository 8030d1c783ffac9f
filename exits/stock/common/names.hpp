// Checks of the names in an exit's params. Each refuses the configuration and suggests the nearest known name.
#pragma once

#include <rowhook/exit.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace stock {

using Names = std::vector<std::string_view>;

std::string lower(std::string_view text);
Names names_of(rowhook::Table table);

/// The name that `word` is most likely a slip for; empty where none is close.
std::string_view nearest(std::string_view word, const Names& known);
/// "did you mean x?", or else a list of the choices.
std::string suggestion(std::string_view word, const Names& known);

void allow_keys(const rowhook::Param& map, const Names& known);
/// The index in `known` of `word`, which was written at `place`.
std::size_t choose(const rowhook::Param& place, std::string_view word, const Names& known);
rowhook::Column column_named(const rowhook::Param& place, std::string_view name, rowhook::Table table);

/// The item that `map` has under either spelling of a key.
rowhook::Param either(const rowhook::Param& map, std::string_view key, std::string_view other_key);
/// The items of a list or a map, or a scalar alone. It refuses a param that is missing or empty.
std::vector<rowhook::Param> one_or_more(const rowhook::Param& param, std::string_view example);

}  // namespace stock
