#include "apply/row/route.hpp"

#include <algorithm>

#include "apply/row/table_setup.hpp"

namespace rh {

Route::Route(TargetTransaction& target, const PipelineConfig& pipeline, const SourceTable& source, const Exits& exits,
             const TablePlan& own, const std::string& name, ConflictHost& conflicts) {
    const TableRule& rule = pipeline.tables[source.rule];
    const std::vector<Column>& columns = own.shape.final.columns;
    follow_renamed_columns(target, {.name = name, .columns = columns});
    const TablePlan& plan = plan_.emplace(pipeline, source, target.connection(), exits, own, name);
    set_up_table(target, rule, plan);
    const ModeChoice fastest = choose_mode(pipeline, rule, plan, exits, target.traits(), true);
    writer_.emplace(target, rule, plan, fastest.queued_mode(), conflicts, Sharing::Alone);
    for (std::size_t index = 0; index < columns.size(); ++index) {
        const Column& its = plan.shape.final.columns[index];
        if (columns[index].type != its.type) conversions_.emplace_back(index, Converter(columns[index].type, its));
    }
}

MutableRow Route::fitted(MutableRow row, Arena& arena) const {
    const std::vector<Column>& columns = plan_->shape.final.columns;
    if (row.empty() || (conversions_.empty() && row.size() == columns.size())) return row;
    const MutableRow own(arena.make_array<Value>(columns.size()), columns.size());
    std::ranges::copy(row, own.begin());
    for (const auto& [index, convert] : conversions_) own[index] = convert(row[index], arena);
    return own;
}

}  // namespace rh
