#include "sources/postgres/stream/transactions.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <limits>

#include "sources/postgres/stream/wire.hpp"
#include "state/own_table.hpp"

namespace rh::postgres {

Transactions::Transactions(Connection& connection, TableRouting& routing, Loader& loader, const Limits& limits,
                           const StreamPosition& start)
    : connection_(connection),
      routing_(routing),
      loader_(loader),
      config_(settings_of(routing.catalog().pipeline())),
      limits_(limits),
      place_(start),
      marked_(start.position),
      sequence_(start.sequence) {}

void Transactions::take(const Frame& frame, Batch& batch) {
    frame_ = &frame;
    batch_ = &batch;
    if (!frame.message.empty()) {
        decoder_.decode(frame.message, *this);
    } else if (!is_inside_) {
        advance_to(frame.position);
    }
}

Boundary& Transactions::mark(Batch& batch) {
    marked_ = place_.position;
    return batch.boundaries.emplace_back(Boundary{.end = static_cast<std::uint32_t>(batch.changes.size()),
                                                  .is_commit_mark = true,
                                                  .bookmark = place_.bookmark()});
}

void Transactions::begin(const pgoutput::Begin& begin) {
    transaction_ = begin;
    is_inside_ = true;
    origin_.reset();
}

void Transactions::commit(Lsn end) {
    is_inside_ = false;
    advance_to(end);
    const std::uint64_t records = sequence_ - std::exchange(place_.sequence, sequence_);
    if (records == 0) return;
    mark(*batch_).records =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(records, std::numeric_limits<std::uint32_t>::max()));
    loader_.add_kept(*batch_);
}

void Transactions::relation(const pgoutput::Relation& sent) {
    std::unique_ptr<Relation>& relation = relations_[sent.id];
    relation.reset();
    if (state::is_own_table(sent.name)) return;
    relation = std::make_unique<Relation>(routing_.catalog(), describe_relation(connection_, sent));
    relation->maker.set_identity(sent);
    relation->destinations = routing_.destinations_of(relation->maker.table());
    for (RoutedTable* destination : relation->destinations) {
        // It has joined the publication since the start, unless it has left it and these are its last changes.
        if (!destination->is_planned) loader_.plan(routing_.destinations_of(published_tables(connection_, config_)));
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
    if (relation->destinations.empty()) return maker.add(*batch_, table.lineage.back(), origin);

    require_within_limit(frame_->message.size(), limits_, table.name());
    const char* const member = table.lineage.size() > 1 ? batch_->arena.copy(table.name().name).data() : "";
    const auto takes = [&](const TableSync& sync) { return sync.takes(transaction_); };
    for (const RoutedTable* destination : relation->destinations) {
        const std::vector<TableSync>& syncs = destination->syncs;
        if (std::none_of(syncs.begin(), syncs.end(), takes)) continue;
        origin.member = member;
        maker.add(*batch_, destination->name, origin, [&](std::size_t rule) {
            return std::any_of(syncs.begin(), syncs.end(),
                               [&](const TableSync& sync) { return sync.rule == rule && takes(sync); });
        });
    }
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
        if (relation->destinations.empty()) maker.add(*batch_, maker.table().lineage.back(), origin);
        for (RoutedTable* destination : relation->destinations) {
            for (TableSync& sync : destination->syncs) {
                if (!sync.takes(transaction_) || !clears.try_emplace(&sync, &maker, origin).second) continue;
                if (destination->name != maker.table().name()) require_all_partitions(*destination, relations);
                syncs.push_back(&sync);
            }
        }
    }
    for (const TableSync* sync : children_first(syncs)) {
        const auto& [maker, origin] = clears.at(sync);
        maker->add(*batch_, sync->table, origin, [&](std::size_t rule) { return rule == sync->rule; });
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
