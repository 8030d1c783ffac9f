#include "mapping/sharing.hpp"

#include <algorithm>

#include "mapping/plan.hpp"

namespace rh {
namespace {

bool differ_in_a_constant(const TableConfig& a, const TableConfig& b) {
    for (const ColumnRule& own : a.columns) {
        for (const ColumnRule& other : b.columns) {
            const bool both_constant = own.kind == ColumnRule::Kind::Constant && other.kind == own.kind;
            if (both_constant && own.target == other.target && own.constant != other.constant) return true;
        }
    }
    return false;
}

bool sums_into(const TableConfig& entry, const std::string& column) {
    return entry.count == column ||
           std::any_of(entry.sums.begin(), entry.sums.end(), [&](const Sum& sum) { return sum.target == column; });
}

bool share_a_sum(const TableConfig& a, const TableConfig& b) {
    return (!a.count.empty() && sums_into(b, a.count)) ||
           std::any_of(a.sums.begin(), a.sums.end(), [&](const Sum& sum) { return sums_into(b, sum.target); });
}

}  // namespace

std::vector<const TableConfig*> entries_sharing(const Config& config, const MapConfig& map, const TableConfig& entry,
                                                const std::string& name) {
    const TargetConfig& database = map.targets[entry.into];
    std::vector<const TableConfig*> others;
    for (const MapConfig& other_map : config.subscriptions) {
        for (const TableConfig& other : other_map.tables) {
            const TargetConfig& other_database = other_map.targets[other.into];
            const bool same_database = other_database.path == database.path && other_database.url == database.url;
            if (&other != &entry && same_database && target_name(other, named_by(other)) == name)
                others.push_back(&other);
        }
    }
    return others;
}

Sharing sharing_with(const TableConfig& entry, const std::vector<const TableConfig*>& others) {
    if (others.empty()) return Sharing::Alone;
    if (entry.mapping == MappingKind::Audit || is_consolidation(entry.mapping)) return Sharing::ByColumns;
    const auto all = [&](auto holds_for) {
        return std::all_of(others.begin(), others.end(), [&](const TableConfig* other) { return holds_for(*other); });
    };
    if (all([&](const TableConfig& other) { return differ_in_a_constant(entry, other); })) return Sharing::ByRows;
    const bool has_own_sums = entry.mapping == MappingKind::Summarize &&
                              all([&](const TableConfig& other) { return !share_a_sum(entry, other); });
    return has_own_sums ? Sharing::ByColumns : Sharing::Mixed;
}

}  // namespace rh
