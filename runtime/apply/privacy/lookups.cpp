#include "apply/privacy/lookups.hpp"

#include <algorithm>

#include "config/table_names.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

/// The names under which a lookup stores a column of the table that it reads.
std::vector<std::string> fills_of(const ExitConfig& lookup, const LookedUpColumn& origin, const Namespaces& names) {
    const std::vector<Param>& params = lookup.params.items;
    const auto table = std::ranges::find(params, "table", &Param::key);
    const auto columns = std::ranges::find(params, "columns", &Param::key);
    if (table == params.end() || columns == params.end() || names.identity(table->text) != names.identity(origin.table))
        return {};
    std::vector<std::string> fills;
    if (columns->kind == Param::Kind::Scalar && equal_ignoring_case(columns->text, origin.column))
        fills.push_back(columns->text);
    for (const Param& item : columns->items) {
        if (equal_ignoring_case(item.text, origin.column))
            fills.push_back(columns->kind == Param::Kind::Map ? item.key : item.text);
    }
    return fills;
}

}  // namespace

std::vector<LookedUpColumn> columns_filled_from(const LookedUpColumn& origin, const PipelineConfig& pipeline,
                                                std::size_t into, const Namespaces& names) {
    std::vector<LookedUpColumn> filled;
    for (const TableRule& rule : pipeline.tables) {
        if (rule.into != into || (is_glob(rule.source) && !has_fixed_target(rule))) continue;
        for (const ExitConfig& exit : rule.exits) {
            if (exit.stock != "lookup") continue;
            Table source = named_by(rule);
            place_in_target(rule, source, has_schemas(pipeline), names);
            for (const std::string& column : fills_of(exit, origin, names)) {
                filled.push_back({target_name(rule, source), column});
                for (const std::string& route : rule.routes) filled.push_back({route, column});
            }
        }
    }
    return filled;
}

}  // namespace rh
