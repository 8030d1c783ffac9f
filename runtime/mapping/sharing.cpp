#include "mapping/sharing.hpp"

#include <algorithm>

#include "mapping/plan.hpp"

namespace rh {
namespace {

bool differ_in_a_constant(const TableRule& a, const TableRule& b) {
    for (const ColumnRule& own : a.columns) {
        for (const ColumnRule& other : b.columns) {
            const bool both_constant = own.kind == ColumnRule::Kind::Constant && other.kind == own.kind;
            if (both_constant && own.target == other.target && own.constant != other.constant) return true;
        }
    }
    return false;
}

bool sums_into(const TableRule& rule, const std::string& column) {
    return rule.count == column ||
           std::any_of(rule.sums.begin(), rule.sums.end(), [&](const Sum& sum) { return sum.target == column; });
}

bool share_a_sum(const TableRule& a, const TableRule& b) {
    return (!a.count.empty() && sums_into(b, a.count)) ||
           std::any_of(a.sums.begin(), a.sums.end(), [&](const Sum& sum) { return sums_into(b, sum.target); });
}

}  // namespace

std::vector<const TableRule*> rules_sharing(const Config& config, const PipelineConfig& pipeline, const TableRule& rule,
                                            const std::string& name, const Namespaces& target) {
    const TargetConfig& database = pipeline.targets[rule.into];
    std::vector<const TableRule*> others;
    for (const PipelineConfig& other_pipeline : config.subscriptions) {
        for (const TableRule& other : other_pipeline.tables) {
            const TargetConfig& other_database = other_pipeline.targets[other.into];
            const bool same_database = other_database.path == database.path && other_database.url == database.url;
            if (&other == &rule || !same_database) continue;
            Table source = named_by(other);
            place_in_target(other, source, has_schemas(other_pipeline), target);
            if (target.identity(target_name(other, source)) == target.identity(name)) others.push_back(&other);
        }
    }
    return others;
}

Sharing sharing_with(const TableRule& rule, const std::vector<const TableRule*>& others) {
    if (others.empty()) return Sharing::Alone;
    if (rule.mapping == MappingKind::Audit || is_consolidation(rule.mapping)) return Sharing::ByColumns;
    const auto all = [&](auto holds_for) {
        return std::all_of(others.begin(), others.end(), [&](const TableRule* other) { return holds_for(*other); });
    };
    if (all([&](const TableRule& other) { return differ_in_a_constant(rule, other); })) return Sharing::ByRows;
    const bool has_own_sums = rule.mapping == MappingKind::Summarize &&
                              all([&](const TableRule& other) { return !share_a_sum(rule, other); });
    return has_own_sums ? Sharing::ByColumns : Sharing::Mixed;
}

}  // namespace rh
