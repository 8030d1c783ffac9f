#include "sources/postgres/stream/transactions.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <limits>

#include "sources/postgres/stream/wire.hpp"
#include "state/own_table.hpp"

namespace rh::postgres {

namespace {

std::uint32_t at_most_32_bits(std::uint64_t records) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(records, std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace

Transactions::Transactions(Connection& connection, TableRouting& routing, LoadPlanner& planner, TablePositions& tables,
                           const Limits& limits)
    : connection_(connection),
      routing_(routing),
      planner_(planner),
      tables_(tables),
      config_(settings_of(routing.catalog().pipeline())),
      limits_(limits),
      place_(tables.rewind()),
      marked_(place_),
      sequence_(place_.sequence) {}

void Transactions::take(const Frame& frame, Batch& batch) {
    frame_ = &frame;
    batch_ = &batch;
    if (!frame.message.empty()) {
        decoder_.decode(frame.message, *this);
    } else if (!is_inside_) {
        reach(frame.position);
    }
}

Boundary& Transactions::mark(Batch& batch) {
    for (TableSync* sync : std::exchange(planner_.kept, {})) {
        sync->state = {TableState::Load::Done, sync->state.visibility};
        tables_.note(*sync);
    }
    tables_.reach(place_);
    Boundary& boundary = tables_.mark(batch);
    boundary.records = at_most_32_bits(place_.sequence - std::exchange(marked_, place_).sequence);
    return boundary;
}

void Transactions::mark_chunk(Batch& batch, Chunk chunk, std::uint64_t records) {
    Boundary& boundary = mark(batch);
    boundary.chunk = chunk;
    boundary.records = at_most_32_bits(records);
}

void Transactions::begin(const pgoutput::Begin& begin) {
    transaction_ = begin;
    is_inside_ = true;
    origin_.reset();
}

void Transactions::commit(Lsn end) {
    is_inside_ = false;
    place_.sequence = sequence_;
    if (tables_.is_replay(transaction_) && !tables_.has_touched()) marked_.sequence = sequence_;
    reach(end);
}

void Transactions::reach(Lsn position) {
    advance_to(position);
    if (aligned_to_ == nullptr && (tables_.reach(place_) || place_.sequence != marked_.sequence)) mark(*batch_);
}

void Transactions::relation(const pgoutput::Relation& sent) {
    std::unique_ptr<Relation>& relation = relations_[sent.id];
    relation.reset();
    if (state::is_own_table(sent.name)) return;
    // The server describes a table again after CREATE TRIGGER, as after any change to its definition.
    routing_.catalog().note_possible_migration();
    relation = std::make_unique<Relation>(routing_.catalog(), describe_relation(connection_, sent));
    relation->maker.set_identity(sent);
    relation->destinations = routing_.destinations_of(relation->maker.table());
    for (RoutedTable* destination : relation->destinations) {
        // It has joined the publication since the start, unless it has left it and these are its last changes.
        if (!destination->is_planned) planner_.plan(routing_.destinations_of(published_tables(connection_, config_)));
    }
}

Transactions::Relation* Transactions::find(std::uint32_t id) {
    const auto found = relations_.find(id);
    if (found == relations_.end()) fail_protocol();
    return found->second.get();
}

/// Every change is numbered, listed or not, so that the numbers do not depend on the configuration.
Origin Transactions::next_origin() {
    Arena& arena = batch_->arena;
    if (!origin_) {
        origin_ = {.timestamp = transaction_.time,
                   .commit_id = arena.copy(std::to_string(transaction_.xid)).data(),
                   .journal = config_.slot.c_str(),
                   .system = arena.copy(PQhost(connection_.handle())).data()};
    }
    Origin origin = *origin_;
    origin.sequence = ++sequence_;
    origin.digest = XXH3_64bits_withSeed(&frame_->position, sizeof frame_->position, place_.system);
    origin.position = format_lsn(frame_->position, arena);
    return origin;
}

void Transactions::row(const pgoutput::RowChange& change) {
    Relation* const relation = find(change.relation);
    if (relation == nullptr) return;
    RowMaker& maker = relation->maker;
    const SentTable& table = maker.table();
    Origin origin = next_origin();
    maker.set_row(change, Delivery::Streamed);
    if (relation->destinations.empty()) {
        if (!tables_.is_replay(transaction_)) maker.add(*batch_, table.lineage.back(), origin);
        return;
    }

    require_within_limit(frame_->message.size(), limits_, table.name());
    origin.member = table.lineage.size() > 1 ? batch_->arena.copy(table.name().name).data() : "";
    for (RoutedTable* destination : relation->destinations) {
        rules_.clear();
        for (TableSync& sync : destination->syncs) {
            if (!takes(sync)) continue;
            if (sync.copied || sync.state.resume) {
                add_apart(maker, change, sync, origin);
            } else {
                rules_.push_back(sync.rule);
            }
        }
        if (rules_.empty()) continue;
        maker.add(*batch_, destination->name, origin,
                  [&](std::size_t rule) { return std::ranges::count(rules_, rule) > 0; });
    }
}

bool Transactions::takes(TableSync& sync) {
    if (aligned_to_ != nullptr && sync.copied && !aligned_to_->includes(transaction_.commit, transaction_.xid))
        return false;
    return tables_.takes(sync, transaction_);
}

void Transactions::add_apart(RowMaker& maker, pgoutput::RowChange change, TableSync& sync, Origin origin) {
    const pgoutput::RowChange whole = change;
    if (sync.copied && !cut_to_copied(change, maker.table(), sync)) return;
    maker.set_row(change, Delivery::Streamed);
    add_for(maker, sync, origin);
    maker.set_row(whole, Delivery::Streamed);
}

/// A row that moves out of the copied range is deleted, and one that moves in is inserted. False where nothing is left.
bool Transactions::cut_to_copied(pgoutput::RowChange& change, const SentTable& table, TableSync& sync) {
    using Old = pgoutput::RowChange::Old;
    const auto is_sent = [](const pgoutput::Datum& datum) { return datum.kind != pgoutput::Datum::Kind::Unchanged; };
    std::vector<pgoutput::Datum>& after = whole_row_;
    after.assign(change.after.begin(), change.after.end());
    for (std::size_t index = 0; index < after.size() && change.old != Old::None; ++index) {
        if (!is_sent(after[index]) && change.before[index].kind == pgoutput::Datum::Kind::Text)
            after[index] = change.before[index];
    }
    const auto contains = [&](std::span<const pgoutput::Datum> row) {
        return sync.copied->contains(connection_, table, row);
    };
    const std::optional<bool> is_in = change.operation != Operation::Delete ? contains(after) : false;
    const std::optional<bool> was_in = change.old != Old::None                 ? contains(change.before)
                                       : change.operation == Operation::Update ? is_in
                                                                               : false;
    if (!is_in || !was_in || (*is_in && !*was_in && !std::ranges::all_of(after, is_sent))) {
        start_again(sync, "a row has moved among those already copied, and the source did not send all of it");
        tables_.note(sync);
        return false;
    }
    if (*is_in && !*was_in) change = {.operation = Operation::Insert, .after = after};
    if (*was_in && !*is_in) change = {.operation = Operation::Delete, .old = change.old, .before = change.before};
    return *is_in || *was_in;
}

/// The stream's bookmark does not cover a table that is behind: its own does.
void Transactions::add_for(RowMaker& maker, const TableSync& sync, Origin origin) {
    if (sync.state.resume) origin.part = batch_->arena.copy(sync.part).data();
    maker.add(*batch_, sync.table, origin, [&](std::size_t rule) { return rule == sync.rule; });
}

void Transactions::truncate(std::span<const std::uint32_t> relations) {
    std::vector<TableSync*> syncs;
    std::unordered_map<const TableSync*, std::pair<RowMaker*, Origin>> clears;
    for (const std::uint32_t id : relations) {
        Relation* const relation = find(id);
        if (relation == nullptr) continue;
        RowMaker& maker = relation->maker;
        const Origin origin = next_origin();
        maker.set_table_operation(Operation::Clear, Delivery::Streamed);
        if (relation->destinations.empty() && !tables_.is_replay(transaction_))
            maker.add(*batch_, maker.table().lineage.back(), origin);
        for (RoutedTable* destination : relation->destinations) {
            for (TableSync& sync : destination->syncs) {
                if (!takes(sync) || !clears.try_emplace(&sync, &maker, origin).second) continue;
                if (destination->name != maker.table().name()) require_all_partitions(*destination, relations);
                syncs.push_back(&sync);
            }
        }
    }
    for (const TableSync* sync : children_first(syncs)) {
        const auto& [maker, origin] = clears.at(sync);
        add_for(*maker, *sync, origin);
    }
}

/// A clear would also remove the rows of the other partitions, and nothing says which rows were this one's.
void Transactions::require_all_partitions(const RoutedTable& routed, std::span<const std::uint32_t> truncated) {
    const std::vector<PublishedTable> tables = published_tables(connection_, config_);
    for (const PublishedTable* member : members_of(routed.name, tables)) {
        if (std::find(truncated.begin(), truncated.end(), member->id) != truncated.end()) continue;
        fail(Fault::Fatal, code::source,
             fmt::format(
                 "at {} only some partitions of {} were truncated, and the target cannot tell their rows from the rest",
                 format_lsn(frame_->position), routed.name.qualified()),
             fmt::format("run `rowhook refresh --table {}`, after which the stream goes on", routed.name.qualified()));
    }
}

}  // namespace rh::postgres
