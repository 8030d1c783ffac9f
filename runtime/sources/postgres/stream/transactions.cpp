#include "sources/postgres/stream/transactions.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "sources/postgres/server/slot.hpp"

namespace rh::postgres {

namespace {

std::uint32_t at_most_32_bits(std::uint64_t records) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(records, std::numeric_limits<std::uint32_t>::max()));
}

}  // namespace

Transactions::Transactions(Connection& connection, TableRouting& routing, LoadPlanner& planner, SchemaWatch& watch,
                           TablePositions& tables, const Limits& limits, bool is_approved)
    : connection_(connection),
      planner_(planner),
      watch_(watch),
      tables_(tables),
      config_(settings_of(routing.catalog().pipeline())),
      limits_(limits),
      relations_(connection, routing, watch, is_approved),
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
    place_.last_commit = transaction_.commit;
    place_.last_digest = digest_of(transaction_);
    if (tables_.is_replay(transaction_) && !tables_.has_touched()) marked_.sequence = sequence_;
    reach(end);
}

void Transactions::reach(Lsn position) {
    advance_to(position);
    if (aligned_to_ == nullptr && (tables_.reach(place_) || place_.sequence != marked_.sequence)) mark(*batch_);
}

void Transactions::relation(const pgoutput::Relation& sent) {
    relations_.describe(sent, transaction_);
}

/// Every change is numbered, listed or not, so that the numbers do not depend on the configuration.
Origin Transactions::next_origin() {
    Arena& arena = batch_->arena;
    if (!origin_) {
        origin_ = {.timestamp = transaction_.time,
                   .commit_id = arena.copy(std::to_string(transaction_.xid)).data(),
                   .journal = config_.slot.c_str(),
                   .system = arena.copy(PQhost(connection_.handle())).data(),
                   .is_partial = aligned_to_ != nullptr || !tables_.all_take(transaction_)};
    }
    Origin origin = *origin_;
    origin.sequence = ++sequence_;
    origin.digest = XXH3_64bits_withSeed(&frame_->position, sizeof frame_->position, place_.system);
    origin.source_position = origin.position = format_lsn(frame_->position, arena);
    return origin;
}

void Transactions::row(const pgoutput::RowChange& sent) {
    Relations::Relation* const relation = relations_.find(sent.relation, transaction_);
    if (relation == nullptr) return;
    const Origin origin = next_origin();
    if (relation->routes.empty()) return omit(relation->sent.table);
    require_within_limit(frame_->message.size(), limits_, relation->sent.table.name());
    for (Route& route : relation->routes) {
        TableSync& sync = route.sync();
        if (!takes(sync)) continue;
        if (!relations_.admits(route, transaction_, &sent)) {
            omit(relation->sent.table);
            continue;
        }
        pgoutput::RowChange change = route.translate(sent);
        if (sync.copied && !cut_to_copied(change, route.maker().table(), sync)) continue;
        route.maker().set_row(change, Delivery::Streamed);
        add(route, origin);
    }
}

void Transactions::omit(const SentTable& table) {
    if (tables_.is_replay(transaction_)) return;
    batch_->omissions.push_back({Omission::Reason::Unlisted, static_cast<std::uint32_t>(batch_->boundaries.size()),
                                 batch_->arena.copy(table.lineage.back().qualified())});
}

bool Transactions::takes(TableSync& sync) {
    if (aligned_to_ != nullptr && sync.copied && !aligned_to_->includes(transaction_.commit, transaction_.xid))
        return false;
    return tables_.takes(sync, transaction_);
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

void Transactions::add(Route& route, Origin origin) {
    const TableSync& sync = route.sync();
    // The stream's bookmark does not cover a table that is behind: its own does.
    if (sync.state.resume) origin.part = batch_->arena.copy(sync.part).data();
    if (!route.member().empty()) origin.member = batch_->arena.copy(route.member()).data();
    route.maker().add(*batch_, sync.slot, origin);
}

void Transactions::truncate(std::span<const std::uint32_t> relations) {
    std::vector<TableSync*> syncs;
    std::unordered_map<const TableSync*, std::pair<Route*, Origin>> clears;
    for (const std::uint32_t id : relations) {
        Relations::Relation* const relation = relations_.find(id, transaction_);
        if (relation == nullptr) continue;
        const Origin origin = next_origin();
        if (relation->routes.empty()) omit(relation->sent.table);
        for (Route& route : relation->routes) {
            TableSync& sync = route.sync();
            if (!takes(sync) || !clears.try_emplace(&sync, &route, origin).second) continue;
            if (relations_.admits(route, transaction_, nullptr) && relations_.clears(route, relations, transaction_))
                syncs.push_back(&sync);
        }
    }
    for (const TableSync* sync : children_first(syncs)) {
        const auto& [route, origin] = clears.at(sync);
        route->maker().set_table_operation(Operation::Clear, Delivery::Streamed);
        const std::size_t first = batch_->changes.size();
        add(*route, origin);
        // It is the whole table that is cleared.
        for (Change& change : std::span(batch_->changes).subspan(first)) change.origin.member = "";
    }
}

}  // namespace rh::postgres
