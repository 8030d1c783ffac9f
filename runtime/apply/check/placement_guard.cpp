#include "apply/check/placement_guard.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <vector>

#include "config/table_names.hpp"
#include "load/clearing.hpp"
#include "ports/source_driver.hpp"
#include "schema/target_names.hpp"
#include "state/bookmarks.hpp"
#include "state/own_table.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

/// A named rule takes none of a glob's exits, so for a glob it is the glob's own entry that has to change.
std::string setting_for(const TableRule& rule, const SourceTable& source, bool keeps_schema) {
    if (is_glob(rule.source)) return keeps_schema ? "`target: \"*.*\"`" : "`target: \"*\"`";
    return fmt::format("`target: {}`", keeps_schema ? name_in_schema(source.schema, source.name) : source.name);
}

}  // namespace

void PlacementGuard::check(const SourceTable& source) {
    const TableRule& rule = pipeline_.tables[source.rule];
    const bool is_pattern = !rule.target.empty() && !has_fixed_target(rule);
    if (is_pattern && target_.has_table(rule.target)) {
        fail_usage(rule.place,
                   fmt::format("the target has a table named {}, from when `target` took no pattern", rule.target),
                   "rename that table and set `target` to its new name to go on merging there, or drop it");
    }
    check_routes(source);
    if (!has_fixed_target(rule)) check_spelling(source);
    if (!can_keep_schema(rule, source, target_.namespaces())) return;

    std::optional<bool> has_kept = placements().has_kept_schema(source);
    if (!has_kept && source.keeps_schema && placements().has_gaps() && was_written_bare(source)) has_kept = false;
    if (has_kept.value_or(source.keeps_schema) == source.keeps_schema) return;
    fail_usage(
        rule.place,
        fmt::format("this subscription has been writing {} into {}, and would now start a second copy in {}",
                    source.qualified_name(), *has_kept ? name_in_schema(source.schema, source.name) : source.name,
                    target_name(rule, source)),
        fmt::format("set {} on this entry to keep it there, or {} to move it", setting_for(rule, source, *has_kept),
                    setting_for(rule, source, source.keeps_schema)));
}

/// A clear empties an entry's routes, and would take the rows of any other writer with them.
void PlacementGuard::check_routes(const SourceTable& source) const {
    const TableRule& rule = pipeline_.tables[source.rule];
    const Namespaces& names = target_.namespaces();
    std::multiset<std::string> written = {names.identity(target_name(rule, source))};
    for (const TableRule& other : pipeline_.tables) {
        if (other.into != rule.into) continue;
        for (const std::string& route : other.routes) written.insert(names.identity(route));
    }
    for (const TableRule& other : pipeline_.tables) {
        for (const std::string& route : other.routes) {
            if (other.into != rule.into || (written.count(names.identity(route)) == 1 && !state::is_own_table(route)))
                continue;
            fail_usage(
                other.place,
                fmt::format("the route {} is also another route, a target table, or one of the runtime's own", route),
                "give the route a table of its own");
        }
    }
}

void PlacementGuard::check_spelling(const SourceTable& source) {
    const TableRule& rule = pipeline_.tables[source.rule];
    const Namespaces& names = target_.namespaces();
    const std::string name = target_name(rule, source);
    const std::string own = source.qualified_name();
    const auto entry_with = [&](const std::string& target) {
        return fmt::format("give {} an entry with `target: {}`", own, target);
    };
    if (const std::vector<std::string> others = names.other_spellings(name); others.size() > 1) {
        fail_usage(rule.place, fmt::format("{} could go into any of the target's tables {}", own, join(others)),
                   entry_with(others.front()) + ", or with the one that is meant");
    }

    if (!records_) records_ = state::ColumnTable(target_, pipeline_.name).load_all();
    const std::string identity = names.identity(name);
    const auto is_chosen_by_name = [&](const std::string& table) {
        return std::ranges::any_of(pipeline_.tables, [&](const TableRule& other) {
            return other.into == rule.into && has_fixed_target(other) && names.identity(other.target) == table;
        });
    };
    const auto is_its_own = [&](const state::TableRecord& record) { return may_be_one_table(record.source, own); };
    const auto is_at_home = [&](const state::TableRecord& record) {
        return record.target == identity && is_its_own(record);
    };
    if (std::ranges::any_of(*records_, is_at_home)) return;
    for (const state::TableRecord& record : *records_) {
        if (record.source.empty() || !equal_ignoring_case(record.target, identity) || is_chosen_by_name(record.target))
            continue;
        if (record.target != identity && is_its_own(record) && names.has_spelling(record.target)) {
            fail_usage(
                rule.place,
                fmt::format("this subscription has been writing {} into {}, and would now start a second copy in {}",
                            own, record.target, name),
                fmt::format("{} to keep it there, or `target: {}` to move it", entry_with(record.target), name));
        }
        // A source that can load shows all of its tables at once, so a clash between them has been found already.
        const bool is_a_twin = !is_its_own(record) && may_be_one_table(lower(record.source), lower(own));
        if (record.target == identity && is_a_twin && !is_made_to_merge(rule) && !source_traits(pipeline_).can_load) {
            fail_usage(
                rule.place, fmt::format("{} and {} would share one target table, {}", record.source, own, name),
                fmt::format("list one of them with a `target` of its own, or {} to merge them", entry_with(name)));
        }
    }
}

void PlacementGuard::admit(const SourceTable& source) {
    check(source);
    if (can_keep_schema(pipeline_.tables[source.rule], source, target_.namespaces())) placements().note(source);
}

state::Placements& PlacementGuard::placements() {
    if (!placements_) placements_.emplace(target_, pipeline_.name);
    return *placements_;
}

/// Only a load left word of its table. For the rest, a table of the bare name is all the evidence that there is.
bool PlacementGuard::was_written_bare(const SourceTable& source) {
    const std::optional<TableFacts> bare = target_.describe(source.name);
    if (!bare) return false;
    const std::vector<Bookmark> bookmarks = state::BookmarkTable(target_, pipeline_.name).load();
    if (bookmarks.empty()) return has_rows(target_, bare->table);
    const std::string into =
        fmt::format(" into {}.{}", pipeline_.targets[pipeline_.tables[source.rule].into].name, source.name);
    const auto is_its_load = [&](const Bookmark& table) { return table.part == source.qualified_name() + into; };
    const auto is_any_load = [&](const Bookmark& table) { return table.part.ends_with(into); };
    return std::any_of(bookmarks.begin(), bookmarks.end(), is_its_load) ||
           std::none_of(bookmarks.begin(), bookmarks.end(), is_any_load);
}

}  // namespace rh
