#include "mapping/mapping.hpp"

#include <fmt/core.h>

#include "mapping/kinds.hpp"
#include "mapping/row_copy.hpp"
#include "support/text.hpp"

namespace rh {

void check_mapping(const TableRule& rule, const Table& final) {
    const bool settles_conflicts = rule.conflict.kind != ConflictRule::Kind::None;
    const bool can_do_without_key =
        rule.mapping == MappingKind::Audit || (rule.mapping == MappingKind::Standard && !settles_conflicts);
    if (final.key.empty() && !can_do_without_key) {
        fail_usage(rule.place,
                   fmt::format("{} finds rows by key, and the table {} has none",
                               settles_conflicts ? "a `conflict` rule" : "this mapping", final.name),
                   "name its key columns in `key`");
    }
    if (!rule.conflict.column.empty() && !final.find(rule.conflict.column)) {
        fail_usage(rule.place,
                   fmt::format("`conflict` compares {}, which is not a target column", rule.conflict.column),
                   "name one of " + join(final.column_names()));
    }
}

bool reads_before_writing(const TableRule& rule, const TargetMapping& shape) {
    if (rule.mapping == MappingKind::Audit || shape.final.key.empty()) return false;
    return rule.conflict.kind != ConflictRule::Kind::None || rule.mapping == MappingKind::Summarize ||
           is_consolidation(rule.mapping) || !shape.key_is_enforced;
}

std::unique_ptr<Mapping> make_mapping(const MappingParts& parts) {
    const TableRule& rule = parts.rule;
    if (rule.conflict.kind != ConflictRule::Kind::None) return make_conflict_settling(parts);
    if (rule.mapping == MappingKind::Audit) return make_audit(parts);
    if (rule.mapping == MappingKind::Summarize) return make_summarize(parts);
    if (is_consolidation(rule.mapping)) return make_consolidation(parts);
    return std::make_unique<RowCopy>(parts);
}

}  // namespace rh
