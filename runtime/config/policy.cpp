#include "config/policy.hpp"

#include <algorithm>

namespace rh {
namespace {

bool exit_can_hold(const ExitConfig& exit) {
    const auto holds_code = [](const auto& rule) { return rule.second == OnError::ErrorTable; };
    return exit.on_error == OnError::ErrorTable || (exit.retry && exit.retry->then == OnError::ErrorTable) ||
           std::any_of(exit.on_code.begin(), exit.on_code.end(), holds_code);
}

}  // namespace

bool can_hold(const TableRule& table) {
    return table.on_error == OnError::ErrorTable || table.retry.then == OnError::ErrorTable ||
           std::any_of(table.exits.begin(), table.exits.end(), exit_can_hold);
}

bool hides_values(const TableRule& table) {
    const auto is_mask = [](const ExitConfig& exit) { return exit.stock == "mask"; };
    return !table.exclude.empty() || std::any_of(table.exits.begin(), table.exits.end(), is_mask);
}

bool can_hold(const PipelineConfig& pipeline) {
    return pipeline.on_error == OnError::ErrorTable || pipeline.retry.then == OnError::ErrorTable ||
           std::any_of(pipeline.tables.begin(), pipeline.tables.end(),
                       [](const TableRule& table) { return can_hold(table); });
}

}  // namespace rh
