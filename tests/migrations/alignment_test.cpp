#include "sources/postgres/identity/alignment.hpp"

#include <doctest/doctest.h>

namespace {

using State = rh::ColumnIdentity::State;

/// The places as digits, or `?`.
std::string aligned(const std::vector<std::string>& names, const std::vector<std::pair<std::string, State>>& known) {
    std::vector<rh::ColumnIdentity> columns;
    columns.reserve(known.size());
    for (const auto& [name, state] : known) columns.push_back({.name = name, .state = state});
    const auto places = rh::postgres::align(names, columns, false);
    std::string digits = places ? "" : "?";
    for (const std::size_t place : places.value_or(std::vector<std::size_t>())) digits += std::to_string(place);
    return digits;
}

}  // namespace

TEST_CASE("a relation's columns are told by their order, and by their names only where that leaves a choice") {
    CHECK(aligned({"b", "a"}, {{"a", State::Settled}, {"b", State::Settled}}) == "01");
    CHECK(aligned({"a"}, {{"a", State::Settled}, {"b", State::Settled}}) == "?");
    CHECK(aligned({"a", "x"}, {{"a", State::Settled}, {"b", State::Gone}, {"c", State::Added}}) == "02");
    CHECK(aligned({"a", "c"}, {{"a", State::Settled}, {"b", State::Dropped}, {"c", State::Added}}) == "02");
    CHECK(aligned({"a", "b"}, {{"a", State::Settled}, {"b", State::Dropped}, {"c", State::Added}}) == "01");
    CHECK(aligned({"a", "x"}, {{"a", State::Settled}, {"", State::Dropped}, {"", State::Dropped}}) == "03");
    // The column that came and went may have had that name too.
    CHECK(aligned({"a", "c"}, {{"a", State::Settled}, {"", State::Dropped}, {"c", State::Added}}) == "?");
}
