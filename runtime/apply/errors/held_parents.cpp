#include "apply/errors/held_parents.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace rh {

void HeldParents::add(const Table& parent, const std::string& target_name, std::vector<std::size_t> columns) {
    std::vector<std::size_t> key(parent.columns.size());
    std::iota(key.begin(), key.end(), 0);
    links_.push_back({HeldKeyMaker(parent, target_name, std::move(key)), std::move(columns)});
}

bool HeldParents::block(const Change& change, const HeldKeys& held, state::PayloadCipher& cipher) const {
    if (change.rejection != nullptr || (change.operation != Operation::Insert && change.operation != Operation::Update))
        return false;
    return std::any_of(links_.begin(), links_.end(), [&](const Link& link) {
        std::vector<Value> key;
        for (const std::size_t column : link.columns) key.push_back(change.after[column]);
        if (!std::all_of(key.begin(), key.end(), [](Value value) { return value.has_value(); })) return false;
        // A key to other columns than the parent's own key has another shape, and waits for all of that table.
        return held.blocks(link.parent.bare_table()) || held.blocks(link.parent.held_key({.after = key}, cipher));
    });
}

}  // namespace rh
