#include "names.hpp"

#include <algorithm>
#include <numeric>

namespace stock {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edits_between(const std::string& a, const std::string& b) {
    std::vector<std::size_t> two_back(b.size() + 1), one_back(b.size() + 1), row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 0; i < a.size(); ++i) {
        two_back = std::exchange(one_back, row);
        row[0] = i + 1;
        for (std::size_t j = 0; j < b.size(); ++j) {
            row[j + 1] = std::min({row[j] + 1, one_back[j + 1] + 1, one_back[j] + (a[i] == b[j] ? 0 : 1)});
            const bool swapped = i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j];
            if (swapped) row[j + 1] = std::min(row[j + 1], two_back[j - 1] + 1);
        }
    }
    return row.back();
}

}  // namespace

std::string lower(std::string_view text) {
    std::string folded(text);
    for (char& c : folded) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return folded;
}

Names names_of(rowhook::Table table) {
    Names names;
    for (const rowhook::Column column : table) names.push_back(column.name());
    return names;
}

std::string_view nearest(std::string_view word, const Names& known) {
    std::string_view best;
    std::size_t fewest = word.size() > 4 ? 3 : 2;
    for (const std::string_view name : known) {
        const std::size_t edits = edits_between(lower(word), lower(name));
        if (edits >= fewest) continue;
        fewest = edits;
        best = name;
    }
    return best;
}

std::string suggestion(std::string_view word, const Names& known) {
    const std::string_view near = nearest(word, known);
    if (!near.empty()) return "did you mean " + std::string(near) + "?";
    std::string choices;
    for (const std::string_view name : known) choices.append(choices.empty() ? "choose from " : ", ").append(name);
    return choices;
}

void allow_keys(const rowhook::Param& map, const Names& known) {
    if (map.is_scalar() || map.is_list()) map.refuse("must be a map");
    for (const rowhook::Param item : map) {
        if (std::count(known.begin(), known.end(), item.key()) == 0) {
            item.refuse("is not known; " + suggestion(item.key(), known));
        }
    }
}

std::size_t choose(const rowhook::Param& place, std::string_view word, const Names& known) {
    const auto found = std::find(known.begin(), known.end(), word);
    if (found == known.end()) place.refuse("cannot be " + std::string(word) + "; " + suggestion(word, known));
    return static_cast<std::size_t>(found - known.begin());
}

rowhook::Column column_named(const rowhook::Param& place, std::string_view name, rowhook::Table table) {
    if (const std::optional<rowhook::Column> column = table.find(name)) return *column;
    place.refuse("names " + std::string(name) + ", which is not a column of " + std::string(table.name()) + "; " +
                 suggestion(name, names_of(table)));
}

rowhook::Param either(const rowhook::Param& map, std::string_view key, std::string_view other_key) {
    if (!map.has(other_key)) return map[key];
    if (map.has(key)) map[other_key].refuse("means the same as " + std::string(key) + "; give only one");
    return map[other_key];
}

std::vector<rowhook::Param> one_or_more(const rowhook::Param& param, std::string_view example) {
    if (param.is_scalar()) return {param};
    if (param.size() == 0) {
        param.refuse(std::string(param ? "is empty" : "is missing") + "; write it like " + std::string(example));
    }
    return {param.begin(), param.end()};
}

}  // namespace stock
