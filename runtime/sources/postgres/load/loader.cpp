#include "sources/postgres/load/loader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>

namespace rh::postgres {
namespace {

bool has_rows(Target& target, Table table) {
    if (table.columns.empty()) return false;
    table.columns.resize(1);
    table.key.clear();
    const std::array<Value, 1> any{};
    std::array<Value, 1> found;
    Arena arena;
    try {
        return target.open_table(table)->find(any, found, arena, RowLock::None);
    } catch (const Error& error) {
        // A row that cannot be read is a row all the same.
        if (error.failure().fault != Fault::Row) throw;
        return true;
    }
}

}  // namespace

Loader::Loader(TableRouting& routing, const Limits& limits, bool loads)
    : routing_(routing), pipeline_(routing.catalog().pipeline()), limits_(limits), loads_(loads) {}

void Loader::plan(const std::vector<RoutedTable*>& tables) {
    for (RoutedTable* routed : tables) {
        if (std::exchange(routed->is_planned, true)) continue;
        for (TableSync& sync : routed->syncs) planned_.push_back(&sync);
    }
    const auto is_unloaded = [&](const TableSync* sync) { return loads_ && !sync->is_loaded; };
    // Foreign keys give the order of loads and of truncates. A lone table has none to keep, which spares a connection.
    if (planned_.size() == 1 && !is_unloaded(planned_.front())) return;

    std::vector<std::unique_ptr<Target>> targets(pipeline_.targets.size());
    std::vector<std::pair<TableSync*, TableFacts>> unloaded;
    for (TableSync* sync : std::span(planned_).subspan(std::exchange(described_, planned_.size()))) {
        std::unique_ptr<Target>& target = targets[sync->into];
        if (!target) target = open_target(pipeline_.targets[sync->into], Access::ReadOnly);
        TableFacts facts = target->describe(sync->target).value_or(TableFacts{});
        sync->references = facts.references;
        if (is_unloaded(sync)) unloaded.emplace_back(sync, std::move(facts));
    }
    for (const auto& [sync, facts] : unloaded) decide(*sync, *targets[sync->into], facts);
}

void Loader::decide(TableSync& sync, Target& target, const TableFacts& facts) {
    // The rows in a table that this subscription already fills from another are not in the way.
    sync.is_cleared_first = std::none_of(planned_.begin(), planned_.end(), [&](const TableSync* other) {
        return other->is_loaded && other->shares_target_with(sync);
    });
    const Existing existing = settings_of(pipeline_).existing;
    if (sync.is_cleared_first && has_rows(target, facts.table)) {
        if (existing == Existing::Keep) return kept_.push_back(&sync);
        if (existing == Existing::Refuse) {
            fail_usage(
                pipeline_.tables[sync.rule].place,
                fmt::format("the target's table {} already has rows, and {} has not been loaded into it", sync.target,
                            sync.table.qualified()),
                "set `existing: replace` on the source to load it afresh, or `existing: keep` to leave the rows and "
                "load nothing");
        }
        require_no_loaded_child(sync);
    }
    sync.awaits_load = true;
    waiting_.push_back(&sync);
}

/// The foreign key would refuse the clear, or cascade it to rows that nothing brings back.
void Loader::require_no_loaded_child(const TableSync& parent) const {
    for (const TableSync* child : planned_) {
        if (!child->is_loaded || !refers_to(*child, parent)) continue;
        fail_usage(pipeline_.tables[parent.rule].place,
                   fmt::format("{} has a foreign key to {}, which its load would clear", child->target, parent.target),
                   fmt::format("load both with `rowhook refresh --table {} --table {}`", parent.table.qualified(),
                               child->table.qualified()));
    }
}

bool Loader::has_flowing_tables() const {
    return waiting_.size() < planned_.size();
}

void Loader::add_kept(Batch& batch) {
    for (TableSync* sync : std::exchange(kept_, {})) {
        sync->is_loaded = true;
        add_boundary(batch, sync->visibility.bookmark(sync->part));
    }
}

void Loader::open_snapshot() {
    std::set<TableName> names;
    for (const TableSync* sync : waiting_) names.insert(sync->table);
    snapshot_ = std::make_unique<Snapshot>(settings_of(pipeline_), std::vector(names.begin(), names.end()));
    for (std::vector<TableSync*>& group : linked_groups(std::exchange(waiting_, {})))
        groups_.push_back(std::move(group));
}

void Loader::adopt(const SlotCreation::Created& slot) {
    if (waiting_.empty()) return;
    open_snapshot();
    snapshot_->adopt(slot);
}

Loader::Step Loader::load(Batch& batch, const StreamPosition& place, Duration wait) {
    if (!snapshot_) open_snapshot();
    if (!snapshot_->take()) return Step::More;
    if (copies_.empty()) begin_group(batch, place);
    const std::vector<TableSync*>& group = groups_.front();
    TableCopy& copy = copies_.at(group[copying_]);
    if (copy.add_rows(batch, wait)) return Step::More;
    copy.add_step(batch, Operation::RefreshEnd);
    if (++copying_ < group.size()) return Step::More;
    end_group(batch);
    return Step::GroupEnded;
}

void Loader::begin_group(Batch& batch, const StreamPosition& place) {
    for (const TableSync* sync : groups_.front()) {
        // It is the same at every try of this load, so that `errors hold` finds its change again.
        const std::uint64_t salt = place.origin + sync->visibility.position;
        TableCopy& copy = copies_.try_emplace(sync, *snapshot_, routing_.catalog(), limits_, *sync, salt).first->second;
        copy.add_step(batch, Operation::RefreshBegin);
    }
    for (const TableSync* sync : children_first(groups_.front())) {
        if (sync->is_cleared_first) copies_.at(sync).add_step(batch, Operation::Clear);
    }
    copying_ = 0;
}

void Loader::end_group(Batch& batch) {
    constexpr std::uint64_t most_records = std::numeric_limits<std::uint32_t>::max();
    for (TableSync* sync : groups_.front()) {
        sync->visibility = snapshot_->visibility();
        sync->is_loaded = true;
        sync->awaits_load = false;
        Boundary& boundary = add_boundary(batch, sync->visibility.bookmark(sync->part));
        boundary.records = static_cast<std::uint32_t>(std::min(copies_.at(sync).rows(), most_records));
        boundary.has_sequel = sync != groups_.front().back();
    }
    last_snapshot_ = snapshot_->visibility().position;
    copies_.clear();
    groups_.pop_front();
    if (groups_.empty()) snapshot_.reset();
}

}  // namespace rh::postgres
