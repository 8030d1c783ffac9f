#include "sources/postgres/identity/alignment.hpp"

#include <algorithm>

namespace rh::postgres {
namespace {

using Places = std::vector<std::size_t>;

bool is_sure(const ColumnIdentity& column) {
    return column.state == ColumnIdentity::State::Settled;
}

bool was_called(const ColumnIdentity& column, const std::string& name) {
    return column.state != ColumnIdentity::State::Gone &&
           (column.name == name || std::ranges::count(column.former_names, name) > 0);
}

/// The readings that keep the order of the columns. It looks no further than a second one.
std::vector<Places> readings(std::span<const std::string> names, std::span<const ColumnIdentity> columns,
                             bool needs_names) {
    // For each count of names, the readings of that many by the columns so far.
    std::vector<std::vector<Places>> found(names.size() + 1);
    found.front().emplace_back();
    for (std::size_t index = 0; index < columns.size(); ++index) {
        const ColumnIdentity& column = columns[index];
        if (column.state == ColumnIdentity::State::Gone) continue;
        const std::size_t place = column.name.empty() ? columns.size() : index;
        for (std::size_t count = names.size() + 1; count-- > 0;) {
            std::vector<Places>& own = found[count];
            if (is_sure(column)) own.clear();
            if (count == 0 || (needs_names && !column.name.empty() && !was_called(column, names[count - 1]))) continue;
            for (Places places : found[count - 1]) {
                places.push_back(place);
                if (own.size() < 2 && std::ranges::count(own, places) == 0) own.push_back(std::move(places));
            }
        }
    }
    return std::move(found.back());
}

std::optional<Places> by_names(std::span<const std::string> names, std::span<const ColumnIdentity> columns) {
    Places places;
    for (const std::string& name : names) {
        const auto found =
            std::ranges::find_if(columns, [&](const ColumnIdentity& each) { return was_called(each, name); });
        if (found == columns.end()) return std::nullopt;
        places.push_back(static_cast<std::size_t>(found - columns.begin()));
    }
    for (std::size_t index = 0; index < columns.size(); ++index) {
        const auto uses = std::ranges::count(places, index);
        if (uses > 1 || (uses == 0 && is_sure(columns[index])) || columns[index].name.empty()) return std::nullopt;
    }
    return places;
}

}  // namespace

std::optional<Places> align(std::span<const std::string> names, std::span<const ColumnIdentity> columns,
                            bool is_reordered) {
    if (is_reordered) return by_names(names, columns);
    for (const bool needs_names : {false, true}) {
        std::vector<Places> found = readings(names, columns, needs_names);
        if (found.size() == 1) return std::move(found.front());
    }
    return std::nullopt;
}

}  // namespace rh::postgres
