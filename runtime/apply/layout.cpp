#include "apply/layout.hpp"

#include <algorithm>

#include "mapping/mapping.hpp"

namespace rh {

Layout::Layout(Runtime& runtime, const MapConfig& map, const SourceTable& source, Target& target, ExitChain& exits,
               const Layout* previous) {
    const TableConfig& entry = map.tables[source.entry];
    const Plan plan = plan_target(entry, source);
    if (plan.name.starts_with("rowhook_")) {
        fail_usage(entry.place, "the name " + plan.name + " is kept for the runtime's own tables",
                   "give the table another `target`");
    }
    existing = target.describe(plan.name);
    shape = fit_shape(entry, source, plan, existing, target.traits(),
                      previous != nullptr ? &previous->shape.final : nullptr);

    if (exits.empty() && !entry.exits.empty()) {
        ExitChain created;
        const ExitSetup setup{map, entry, source, shape.final, classic_tables(entry)};
        for (const ExitConfig& exit : entry.exits) created.push_back(runtime.library(exit).create(setup));
        exits = std::move(created);
    }
    const bool has_judge =
        std::any_of(exits.begin(), exits.end(), [](const auto& exit) { return exit->settles_conflicts(); });
    if (entry.conflict.kind == ConflictRule::Kind::Exit && !has_judge) {
        fail_usage(entry.place, "`conflict: exit` is set, but no exit of the table has `on_conflict`",
                   "implement it in a native exit, or choose another rule");
    }
    check_mapping(entry, shape.final);
    images.emplace(entry, source, shape, map.source_id);
}

}  // namespace rh
