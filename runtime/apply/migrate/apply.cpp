#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apply/migrate/migrator.hpp"
#include "mapping/target_mapping.hpp"
#include "state/bookmarks.hpp"
#include "state/columns.hpp"
#include "support/log.hpp"

namespace rh {
namespace {

void make_step(Target& target, const Alteration& step) {
    if (target.needs(step) == Need::No) return;
    try {
        target.alter(step);
    } catch (const Error& error) {
        // The target is no less right without the constraint.
        if (step.kind != Alteration::Kind::RequireValue || may_pass(error.failure())) throw;
        log::warning(fmt::format("{}.{} still takes NULL: {}", step.table, step.column.name, error.failure().cause));
    }
}

void write_rows(const TableDecision& decision) {
    Target& target = decision.target;
    for (const Alteration& fill : decision.fills) {
        target.open_table({.name = fill.table, .columns = {fill.column}})
            ->update(std::array{Value::null()}, std::array{fill.fill}, Reach::All);
    }
    if (decision.clears) target.open_table(target.describe(decision.present_name).value().table)->clear();
    for (const std::string& route : decision.rule.routes) {
        if (const auto facts = decision.clears ? target.describe(route) : std::nullopt)
            target.open_table(facts->table)->clear();
    }
}

/// A route has the columns and the key of its entry's table, but its own name and partitions.
void change_route(const TableDecision& decision, const std::string& route) {
    using enum Alteration::Kind;
    Target& target = decision.target;
    const std::optional<TableFacts> facts = target.describe(route);
    if (!facts) return;
    for (const Column& column : decision.widened) {
        if (find_as_target_does(facts->table, column.name, target.traits())) target.widen_column(route, column);
    }
    for (Alteration step : decision.steps) {
        if (step.kind == RenameTable || step.kind == AddPartition || step.kind == DropPartition ||
            step.kind == DetachPartition)
            continue;
        step.table = route;
        make_step(target, step);
    }
}

void change_table(const TableDecision& decision) {
    Target& target = decision.target;
    const bool is_in_transaction = !target.traits().ddl_commits;
    for (const Column& column : decision.widened) target.widen_column(decision.present_name, column);
    if (!is_in_transaction) target.begin();
    write_rows(decision);
    if (!is_in_transaction) target.commit();
    for (const Alteration& step : decision.steps) make_step(target, step);
    for (const std::string& route : decision.rule.routes) change_route(decision, route);
}

/// The rules that each column was written under stay with it.
void move_records(const TableDecision& decision, const std::string& subscription) {
    state::ColumnTable records(decision.target, subscription);
    const std::string& table = decision.before.target;
    const auto rename = [&](const std::string& from, const std::optional<std::string>& to) {
        records.rename_column(table, from, to);
        for (const std::string& route : decision.rule.routes) records.rename_column(route, from, to);
    };
    for (const SchemaChange& change : decision.notices) {
        if (change.kind != SchemaChange::Kind::ColumnRenamed) continue;
        // The target can have the column in another case.
        const auto step = std::ranges::find_if(decision.steps, [&](const Alteration& each) {
            return each.kind == Alteration::Kind::RenameColumn &&
                   equal_ignoring_case(each.column.name, change.former) && equal_ignoring_case(each.to, change.name);
        });
        const bool is_made = step != decision.steps.end();
        rename(is_made ? step->column.name : change.former,
               is_made ? step->to : folded(change.name, decision.rule.name_case));
    }
    for (const Alteration& step : decision.steps) {
        if (step.kind == Alteration::Kind::DropColumn) rename(step.column.name, std::nullopt);
    }
    if (decision.table.migration.is_renamed())
        records.move_table(table, decision.after.target, decision.after.qualified_name());
}

void save_bookmark(state::BookmarkTable& bookmarks, const std::vector<Bookmark>& stored, const Bookmark& bookmark) {
    const auto former = std::ranges::find(stored, bookmark.part, &Bookmark::part);
    bookmarks.save(bookmark, former != stored.end() ? &*former : nullptr);
}

}  // namespace

void Migrator::apply(Targets& targets) {
    // It would hold locks on tables that are about to change, and fail where they have.
    const auto has_steps = [](const TableDecision& decision) {
        return !decision.steps.empty() || !decision.widened.empty();
    };
    if (std::ranges::any_of(decisions_, has_steps)) memory_.comparison.reset();
    for (std::size_t into = 0; into < targets.size(); ++into) {
        TargetTransaction& target = *targets[into];
        std::vector<TableDecision*> own;
        for (TableDecision& decision : decisions_) {
            if (decision.rule.into == into && (decision.must_save || !decision.steps.empty())) own.push_back(&decision);
        }
        if (!target.connection().traits().ddl_commits) target.prepare_for_ddl();
        for (const TableDecision* decision : own) change_table(*decision);
        target.ensure_begun();
        for (const Loss& loss : losses_) {
            if (loss.into != into) continue;
            if (!loss.is_decided && !source_.traits.can_load)
                log::warning(
                    fmt::format("subscription {}: {}; it goes on as it is", pipeline_.name, describe(loss.table)));
            target.table_watch().note(loss.table.table);
        }
        for (TableDecision* decision : own) apply(*decision, target);
        target.commit();
        for (TableDecision* decision : own) {
            memory_.findings.erase(decision->before.part);
            const Migration& migration = decision->table.migration;
            if (!migration.doubt_of_columns.empty() || !migration.reused_names.empty())
                memory_.masks_taken.insert(decision->after.part);
            for (MigrationMemory::Notices& earlier : memory_.notices) {
                if (earlier.source == decision->before.qualified_name())
                    earlier.source = decision->after.qualified_name();
            }
            if (!decision->notices.empty() && !decision->rule.exits.empty())
                memory_.notices.push_back({decision->table.rule, decision->after.qualified_name(), decision->notices});
        }
    }
    for (const std::string& event : events()) log::info(fmt::format("subscription {}: {}", pipeline_.name, event));
}

void Migrator::apply(TableDecision& decision, TargetTransaction& target) {
    const TableIdentity& before = decision.before;
    const TableIdentity& after = decision.after;
    const std::vector<Bookmark>& stored = catalogs_[decision.rule.into].bookmarks;
    state::BookmarkTable bookmarks(target.connection(), pipeline_.name);
    save_bookmark(bookmarks, stored, source_.revise(decision.table.stored, after, decision.revision));
    if (before.part != after.part) {
        // It has no members, so it stands for no relation. A table that takes the old name is held to its columns.
        const TableIdentity vacated{.part = before.part, .id = after.id, .columns = after.columns};
        save_bookmark(bookmarks, stored, source_.revise(decision.table.stored, vacated, Revision::Lapse));
    }
    move_records(decision, pipeline_.name);
    target.table_watch().forget(before.target);
    if (decision.revision != Revision::Lapse) target.table_watch().note(after.target);
    for (const std::string& route : decision.rule.routes) {
        target.table_watch().forget(route);
        if (decision.revision != Revision::Lapse) target.table_watch().note(route);
    }
}

}  // namespace rh
