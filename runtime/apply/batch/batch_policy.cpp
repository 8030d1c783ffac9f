#include "apply/batch/batch_policy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/words.hpp"

namespace rh {
namespace {

/// A table's first changes go one by one, which shows whether its exits need the target's answers.
constexpr std::uint64_t changes_to_warm_up = 64;
constexpr std::size_t longest_back_off = 65'536;

constexpr PointSet row_points = bit_of(Point::BeforeInsert) | bit_of(Point::AfterInsert) | bit_of(Point::BeforeUpdate) |
                                bit_of(Point::AfterUpdate) | bit_of(Point::BeforeDelete) | bit_of(Point::AfterDelete);

bool settles_each_change_at_once(const PipelineConfig& pipeline) {
    return pipeline.whole_transactions ||
           std::any_of(pipeline.targets.begin(), pipeline.targets.end(), [](const TargetConfig& target) {
               return target.commit_on_failure || target.scope == Scope::Card;
           });
}

/// Why a write must have its answer before the next can be made; empty where it need not.
std::string why_writes_cannot_wait(const TableRule& rule, const TargetMapping& shape) {
    if (rule.conflict.kind != ConflictRule::Kind::None) return "a conflict rule looks at the target's row first";
    if (rule.mapping == MappingKind::Audit) return {};
    if (rule.mapping != MappingKind::Standard)
        return fmt::format("the mapping {} depends on what each write finds", name_of(rule.mapping));
    return shape.final.key.empty() || shape.key_is_enforced ? ""
                                                            : "the key has no unique index, so each write checks it";
}

std::string why_each_state_is_written(const TableRule& rule, const TablePlan& plan, bool has_after_point) {
    const TableFacts facts = plan.facts();
    if (rule.apply == ApplyMode::Batch) return "`apply` says so";
    if (has_after_point) return "an exit has an after point";
    if (facts.has_row_security) return "the target table has row security";
    if (facts.has_triggers) return "the target table has a trigger";
    if (facts.has_checks) return "the target table has a check constraint";
    if (rule.mapping == MappingKind::Audit || plan.shape.final.key.empty()) return "the target table has no key";
    if (facts.is_referenced || !facts.references.empty()) return "a foreign key needs the writes in order";
    return facts.has_other_uniqueness ? "a second unique index, or the key's collation, needs the writes in order" : "";
}

}  // namespace

ModeChoice choose_mode(const PipelineConfig& pipeline, const TableRule& rule, const TablePlan& plan, const Exits& exits,
                       const TargetTraits& traits) {
    if (settles_each_change_at_once(pipeline))
        return {ApplyMode::Row, "`error_unit`, `scope: card` or `on_failure: commit` needs each result at once"};
    if (std::string reason = why_writes_cannot_wait(rule, plan.shape); !reason.empty())
        return {ApplyMode::Row, std::move(reason)};
    const bool has_after_point = std::any_of(
        exits.begin(), exits.end(), [](const auto& exit) { return (exit->points() & row_points & after_points) != 0; });
    if (rule.apply == ApplyMode::Row) return {ApplyMode::Row, "`apply` says so", traits.is_server && !has_after_point};

    for (std::size_t index = 0; index < exits.size() && !rule.apply; ++index) {
        const PointSet points = exits[index]->points() & row_points;
        if ((points & before_points) == 0 || (points & after_points) == 0 || rule.exits[index].batch_safe) continue;
        return {ApplyMode::Row,
                fmt::format("{} has before and after points, and is not `batch_safe`", rule.exits[index].name)};
    }
    if (std::string reason = why_each_state_is_written(rule, plan, has_after_point); !reason.empty()) {
        return {ApplyMode::Batch, std::move(reason), true};
    }
    return {ApplyMode::Net, "nothing sees a row between two changes", true};
}

void BatchPolicy::begin_stream(bool is_inside_a_change, bool has_holds) {
    stream_allows_ = !is_inside_a_change && !has_holds;
    back_off_ = last_back_off_ = 0;
}

void BatchPolicy::plan(const SourceTable& table, const TableRule& rule, const ModeChoice& choice) {
    if (table.slot >= tables_.size()) tables_.resize(table.slot + 1);
    tables_[table.slot].queues = choice.queues;
    tables_[table.slot].warm_up = rule.apply ? 0 : changes_to_warm_up;
}

bool BatchPolicy::batches(const Change& change) {
    const TableState& table = tables_[change.table->slot];
    if (!stream_allows_ || !table.queues || table.has_needed_answer || table.applied_alone < table.warm_up)
        return false;
    if (!is_about_a_row(change.operation) || change.delivery == Delivery::Snapshot) return false;
    if (back_off_ == 0) return true;
    --back_off_;
    return false;
}

void BatchPolicy::note_batch_kept(std::size_t changes) {
    last_back_off_ -= std::min(last_back_off_, changes);
}

void BatchPolicy::note_batch_undone(std::size_t changes) {
    back_off_ = last_back_off_ = std::min(2 * std::max(last_back_off_, changes), longest_back_off);
}

}  // namespace rh
