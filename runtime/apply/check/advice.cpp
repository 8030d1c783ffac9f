#include "apply/check/advice.hpp"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "mapping/plan.hpp"
#include "model/conversion/conversion.hpp"

namespace rh {
namespace {

/// Nothing where every value of `from` arrives as it is.
std::optional<Failure> doubt_about(const Column& from, Column to, const TablePlan& plan, Target& target) {
    const std::string& table = plan.shape.final.name;
    const bool is_too_fine = target.traits().enforces_types && from.type.is_time() &&
                             !holds(as_a_server_keeps(from.type), from.type) && from.type.precision != Type::unset;
    if (is_too_fine) to.type = as_a_server_keeps(to.type);
    const Conversion conversion = judge_conversion(from.type, to.type);
    if (conversion == Conversion::Exact) return std::nullopt;
    const std::string start = fmt::format("{}.{} is {}, and ", table, to.name, to_string(to.type));
    if (conversion == Conversion::Refused) {
        return Failure{
            .cause =
                start + fmt::format("the source's {} has no conversion into that, so any value but NULL is refused",
                                    to_string(from.type)),
            .advice =
                "change the column's type, give the column another type in the table's `schema`, or set it in an exit"};
    }
    if (to.rounds) {
        return Failure{.cause = start + fmt::format("a {} of the source is rounded to fit, as `round` allows",
                                                    to_string(from.type))};
    }
    Failure doubt{.cause = start + fmt::format("not every {} of the source will fit", to_string(from.type))};
    if (is_too_fine) {
        doubt.advice = fmt::format("if such values occur, allow rounding with `round: [{}]`", to.name);
    } else if (!plan.existing || to.type.meaning || holds(to.type, from.type)) {
        doubt.advice = "each value is checked, and one that does not fit is refused";
    } else {
        doubt.advice = "if such values occur, widen it: " + target.sql_to_widen(table, {to.name, from.type});
    }
    return doubt;
}

}  // namespace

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
        if (rule.mapping == MappingKind::Summarize) break;
        if (auto finding = doubt_about(source.columns[copy.from], final.columns[copy.to], plan, target))
            warn(std::move(finding->cause), std::move(finding->advice));
    }
    const bool would_double =
        rule.mapping == MappingKind::Summarize || rule.mapping == MappingKind::Audit || final.key.empty();
    if (!would_double || !source_traits(pipeline).decodes_records) return;
    const bool is_canal = pipeline.source->format == Format::Canal;
    if (is_canal || !pipeline.source->drop_resent.value_or(true)) {
        warn(fmt::format("a change that the capture tool sends twice would count twice in {}", final.name),
             is_canal ? "use a capture tool that tells log positions" : "take `drop_resent: false` off the source");
    }
}

}  // namespace rh
