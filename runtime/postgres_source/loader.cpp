#include "postgres_source/loader.hpp"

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

Loader::Loader(Listing& listing, const Limits& limits, OpenTarget open_target)
    : listing_(listing), map_(listing.catalog().map()), limits_(limits), open_target_(std::move(open_target)) {}

void Loader::plan(const std::vector<Listed*>& tables) {
    for (Listed* listed : tables) {
        if (std::exchange(listed->is_planned, true)) continue;
        for (Feed& feed : listed->feeds) planned_.push_back(&feed);
    }
    const auto is_unloaded = [&](const Feed* feed) { return map_.source->initial_refresh && !feed->is_loaded; };
    // Foreign keys give the order of loads and of truncates. A lone table has none to keep, which spares a connection.
    if (planned_.size() == 1 && !is_unloaded(planned_.front())) return;

    std::vector<std::unique_ptr<Target>> targets(map_.targets.size());
    std::vector<std::pair<Feed*, TableFacts>> unloaded;
    for (Feed* feed : std::span(planned_).subspan(std::exchange(described_, planned_.size()))) {
        std::unique_ptr<Target>& target = targets[feed->into];
        if (!target) target = open_target_(map_.targets[feed->into]);
        TableFacts facts = target->describe(feed->target).value_or(TableFacts{});
        feed->references = facts.references;
        if (is_unloaded(feed)) unloaded.emplace_back(feed, std::move(facts));
    }
    for (const auto& [feed, facts] : unloaded) decide(*feed, *targets[feed->into], facts);
}

void Loader::decide(Feed& feed, Target& target, const TableFacts& facts) {
    // The rows in a table that this subscription already fills from another are not in the way.
    feed.is_cleared_first = std::none_of(planned_.begin(), planned_.end(), [&](const Feed* other) {
        return other->is_loaded && other->shares_target_with(feed);
    });
    const Existing existing = map_.source->existing;
    if (feed.is_cleared_first && has_rows(target, facts.table)) {
        if (existing == Existing::Keep) return kept_.push_back(&feed);
        if (existing == Existing::Refuse) {
            fail_usage(
                map_.tables[feed.entry].place,
                fmt::format("the target's table {} already has rows, and {} has not been loaded into it", feed.target,
                            feed.table.qualified()),
                "set `existing: replace` on the source to load it afresh, or `existing: keep` to leave the rows and "
                "load nothing");
        }
        require_no_loaded_child(feed);
    }
    feed.awaits_load = true;
    waiting_.push_back(&feed);
}

/// The foreign key would refuse the clear, or cascade it to rows that nothing brings back.
void Loader::require_no_loaded_child(const Feed& parent) const {
    for (const Feed* child : planned_) {
        if (!child->is_loaded || !refers_to(*child, parent)) continue;
        fail_usage(map_.tables[parent.entry].place,
                   fmt::format("{} has a foreign key to {}, which its load would clear", child->target, parent.target),
                   fmt::format("load both with `rowhook refresh --table {} --table {}`", parent.table.qualified(),
                               child->table.qualified()));
    }
}

bool Loader::has_flowing_tables() const {
    return waiting_.size() < planned_.size();
}

void Loader::add_kept(Batch& batch) {
    for (Feed* feed : std::exchange(kept_, {})) {
        feed->is_loaded = true;
        add_boundary(batch, feed->join.bookmark(feed->part));
    }
}

void Loader::open_snapshot() {
    std::set<TableName> names;
    for (const Feed* feed : waiting_) names.insert(feed->table);
    snapshot_ = std::make_unique<Snapshot>(*map_.source, std::vector(names.begin(), names.end()));
    for (std::vector<Feed*>& group : linked_groups(std::exchange(waiting_, {}))) groups_.push_back(std::move(group));
}

void Loader::adopt(const SlotCreation::Created& slot) {
    if (waiting_.empty()) return;
    open_snapshot();
    snapshot_->adopt(slot);
}

Loader::Step Loader::load(Batch& batch, const Place& place, Duration wait) {
    if (!snapshot_) open_snapshot();
    if (!snapshot_->take()) return Step::More;
    if (copies_.empty()) begin_group(batch, place);
    const std::vector<Feed*>& group = groups_.front();
    TableCopy& copy = copies_.at(group[copying_]);
    if (copy.add_rows(batch, wait)) return Step::More;
    copy.add_step(batch, Operation::RefreshEnd);
    if (++copying_ < group.size()) return Step::More;
    end_group(batch);
    return Step::GroupEnded;
}

void Loader::begin_group(Batch& batch, const Place& place) {
    for (const Feed* feed : groups_.front()) {
        // It is the same at every try of this load, so that `errors hold` finds its change again.
        const std::uint64_t salt = place.origin + feed->join.position;
        TableCopy& copy = copies_.try_emplace(feed, *snapshot_, listing_.catalog(), limits_, *feed, salt).first->second;
        copy.add_step(batch, Operation::RefreshBegin);
    }
    for (const Feed* feed : children_first(groups_.front())) {
        if (feed->is_cleared_first) copies_.at(feed).add_step(batch, Operation::Clear);
    }
    copying_ = 0;
}

void Loader::end_group(Batch& batch) {
    constexpr std::uint64_t most_records = std::numeric_limits<std::uint32_t>::max();
    for (Feed* feed : groups_.front()) {
        feed->join = snapshot_->join();
        feed->is_loaded = true;
        feed->awaits_load = false;
        Boundary& boundary = add_boundary(batch, feed->join.bookmark(feed->part));
        boundary.records = static_cast<std::uint32_t>(std::min(copies_.at(feed).rows(), most_records));
        boundary.has_sequel = feed != groups_.front().back();
    }
    last_join_ = snapshot_->join().position;
    copies_.clear();
    groups_.pop_front();
    if (groups_.empty()) snapshot_.reset();
}

}  // namespace rh::postgres
