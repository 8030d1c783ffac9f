#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "model/table_name.hpp"

/// The order in which a target's foreign keys let its tables be filled and emptied.
namespace rh {

/// Where the rows of one rule go.
struct LoadTarget {
    std::size_t into = 0;                 ///< Index in the pipeline's `targets`.
    std::string target;                   ///< The table there.
    std::vector<std::string> references;  ///< The tables to which it has a foreign key that is enforced.
    bool only_fills_rows = false;         ///< `consolidate_many`, which needs the rows of the table's other sources.

    [[nodiscard]] bool shares_table_with(const LoadTarget& other) const {
        return into == other.into && target == other.target;
    }
    [[nodiscard]] bool refers_to(const LoadTarget& parent) const {
        return into == parent.into && std::any_of(references.begin(), references.end(), [&](const std::string& name) {
                   return may_name_one_table(name, parent.target);
               });
    }
    [[nodiscard]] bool comes_after(const LoadTarget& other) const {
        return refers_to(other) || (only_fills_rows && !other.only_fills_rows && shares_table_with(other));
    }
};

/// Otherwise, and inside a cycle, the order stays as it is.
template <class Table>
std::vector<Table*> parents_first(const std::vector<Table*>& tables) {
    std::set<Table*> seen;
    std::vector<Table*> order;
    const auto add = [&](const auto& again, Table* table) -> void {
        if (!seen.insert(table).second) return;
        for (Table* other : tables) {
            if (table->comes_after(*other)) again(again, other);
        }
        order.push_back(table);
    };
    for (Table* table : tables) add(add, table);
    return order;
}

template <class Table>
std::vector<Table*> children_first(const std::vector<Table*>& tables) {
    const std::vector<Table*> order = parents_first(std::vector(tables.rbegin(), tables.rend()));
    return {order.rbegin(), order.rend()};
}

/// Cuts tables into the groups that foreign keys or a shared target table hold together, each with its parents first.
template <class Table>
std::vector<std::vector<Table*>> linked_groups(std::vector<Table*> tables) {
    std::vector<std::vector<Table*>> groups;
    while (!tables.empty()) {
        std::vector<Table*> group{tables.front()};
        tables.erase(tables.begin());
        for (std::size_t next = 0; next < group.size(); ++next) {
            const Table& member = *group[next];
            const auto linked = std::stable_partition(tables.begin(), tables.end(), [&](const Table* other) {
                return !member.shares_table_with(*other) && !member.refers_to(*other) && !other->refers_to(member);
            });
            group.insert(group.end(), linked, tables.end());
            tables.erase(linked, tables.end());
        }
        groups.push_back(parents_first(group));
    }
    return groups;
}

}  // namespace rh
