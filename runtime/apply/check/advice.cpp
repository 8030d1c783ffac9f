#include "apply/check/advice.hpp"

#include <fmt/core.h>

#include "mapping/plan.hpp"

namespace rh {

void advise(const PipelineConfig& pipeline, const SourceTable& source, const TablePlan& plan, Target& target,
            Problems& problems) {
    const TableRule& rule = pipeline.tables[source.rule];
    const Table& final = plan.shape.final;
    const auto warn = [&](std::string cause, std::string advice) {
        problems.warnings.push_back({Fault::Usage, code::config, std::move(cause), std::move(advice), rule.place});
    };

    const bool needs_key = has_one_row_a_key(rule.mapping) && !(rule.key && rule.key->empty());
    if (needs_key && final.key.empty()) {
        warn(fmt::format("{} has no key, so each update and delete needs a whole before image and scans the table",
                         final.name),
             "set `key`, or `key: []` to accept that");
    } else if (needs_key && !plan.shape.key_is_enforced) {
        warn(fmt::format("no unique index of {} is on its key, so each change may scan the table", final.name),
             "add one: " + target.sql_for_unique_index(final.name, final.key));
    }
    for (const ImageMapper::Copy& copy : plan.images->copies()) {
        const Column& from = source.columns[copy.from];
        const Column& to = final.columns[copy.to];
        if (!plan.existing || holds(to.type, from.type) || rule.mapping == MappingKind::Summarize) continue;
        warn(fmt::format("{}.{} is {}, and not every {} of the source will fit", final.name, to.name,
                         to_string(to.type), to_string(from.type)),
             "if such values occur, widen it: " + target.sql_to_widen(final.name, {to.name, from.type}));
    }
    const bool would_double =
        rule.mapping == MappingKind::Summarize || rule.mapping == MappingKind::Audit || final.key.empty();
    if (would_double && source_traits(pipeline).decodes_records && pipeline.source->format != Format::Canal &&
        !pipeline.source->drop_resent) {
        warn(fmt::format("a change that the capture tool sends twice would count twice in {}", final.name),
             "set `drop_resent: true` on the source");
    }
}

}  // namespace rh
