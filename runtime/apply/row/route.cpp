#include "apply/row/route.hpp"

#include <algorithm>

#include "apply/row/table_setup.hpp"
#include "model/types/conform.hpp"

namespace rh {

Route::Route(TargetTransaction& target, const PipelineConfig& pipeline, const SourceTable& source, const Exits& exits,
             const TablePlan& own, const std::string& name, ConflictHost& conflicts) {
    const TableRule& rule = pipeline.tables[source.rule];
    const std::vector<Column>& columns = own.shape.final.columns;
    follow_renamed_columns(target, {.name = name, .columns = columns});
    const TablePlan& plan = plan_.emplace(pipeline, source, target.connection(), exits, own, name);
    set_up_table(target, rule, plan);
    const ModeChoice fastest = choose_mode(pipeline, rule, plan, exits, target.traits(), true);
    writer_.emplace(target, rule, plan, fastest.queues ? std::optional(fastest.mode) : std::nullopt, conflicts,
                    Sharing::Alone);
    for (std::size_t index = 0; index < columns.size(); ++index) {
        if (columns[index].type != plan.shape.final.columns[index].type) conversions_.push_back(index);
    }
}

MutableRow Route::fitted(MutableRow row, Arena& arena) const {
    const std::vector<Column>& columns = plan_->shape.final.columns;
    if (row.empty() || (conversions_.empty() && row.size() == columns.size())) return row;
    const MutableRow own(arena.make_array<Value>(columns.size()), columns.size());
    std::ranges::copy(row, own.begin());
    for (const std::size_t index : conversions_) own[index] = conform(row[index], columns[index], arena);
    return own;
}

}  // namespace rh
