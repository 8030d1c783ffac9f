#include "mapping/mapping.hpp"

#include <fmt/core.h>

#include "mapping/kinds.hpp"
#include "mapping/row_copy.hpp"
#include "support/text.hpp"

namespace rh {

void check_mapping(const TableConfig& entry, const Table& final) {
    const bool settles_conflicts = entry.conflict.kind != ConflictRule::Kind::None;
    const bool can_do_without_key =
        entry.mapping == MappingKind::Audit || (entry.mapping == MappingKind::Standard && !settles_conflicts);
    if (final.key.empty() && !can_do_without_key) {
        fail_usage(entry.place,
                   fmt::format("{} finds rows by key, and the table {} has none",
                               settles_conflicts ? "a `conflict` rule" : "this mapping", final.name),
                   "name its key columns in `key`");
    }
    if (!entry.conflict.column.empty() && !final.find(entry.conflict.column)) {
        fail_usage(entry.place,
                   fmt::format("`conflict` compares {}, which is not a target column", entry.conflict.column),
                   "name one of " + join(final.column_names()));
    }
}

std::unique_ptr<Mapping> make_mapping(const MappingParts& parts) {
    const TableConfig& entry = parts.entry;
    if (entry.conflict.kind != ConflictRule::Kind::None) return make_conflict_settling(parts);
    if (entry.mapping == MappingKind::Audit) return make_audit(parts);
    if (entry.mapping == MappingKind::Summarize) return make_summarize(parts);
    if (is_consolidation(entry.mapping)) return make_consolidation(parts);
    return std::make_unique<RowCopy>(parts);
}

}  // namespace rh
