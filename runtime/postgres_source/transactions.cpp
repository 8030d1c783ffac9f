#include "postgres_source/transactions.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <limits>

#include "postgres_source/wire.hpp"

namespace rh::postgres {

Transactions::Transactions(Connection& connection, Listing& listing, Loader& loader, const Limits& limits,
                           const Place& start)
    : connection_(connection),
      listing_(listing),
      loader_(loader),
      config_(*listing.catalog().map().source),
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
    if (is_runtime_table(sent.name)) return;
    relation = std::make_unique<Relation>(listing_.catalog(), describe_relation(connection_, sent));
    relation->maker.set_identity(sent);
    relation->takers = listing_.takers_of(relation->maker.table());
    for (Listed* taker : relation->takers) {
        // It has joined the publication since the start, unless it has left it and these are its last changes.
        if (!taker->is_planned) loader_.plan(listing_.takers_of(published_tables(connection_, config_)));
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
    if (relation->takers.empty()) return maker.add(*batch_, table.lineage.back(), origin);

    require_within_limit(frame_->message.size(), limits_, table.name());
    const char* const member = table.lineage.size() > 1 ? batch_->arena.copy(table.name().name).data() : "";
    const auto takes = [&](const Feed& feed) { return feed.takes(transaction_); };
    for (const Listed* taker : relation->takers) {
        const std::vector<Feed>& feeds = taker->feeds;
        if (std::none_of(feeds.begin(), feeds.end(), takes)) continue;
        origin.member = member;
        maker.add(*batch_, taker->name, origin, [&](std::size_t entry) {
            return std::any_of(feeds.begin(), feeds.end(),
                               [&](const Feed& feed) { return feed.entry == entry && takes(feed); });
        });
    }
}

void Transactions::truncate(std::span<const std::uint32_t> relations) {
    std::vector<Feed*> feeds;
    std::unordered_map<const Feed*, std::pair<RowMaker*, Origin>> clears;
    for (const std::uint32_t id : relations) {
        Relation* const relation = find(id);
        if (relation == nullptr) continue;
        RowMaker& maker = relation->maker;
        const Origin origin = next_origin();
        maker.set_table_operation(Operation::Clear, Delivery::Streamed);
        if (relation->takers.empty()) maker.add(*batch_, maker.table().lineage.back(), origin);
        for (Listed* taker : relation->takers) {
            for (Feed& feed : taker->feeds) {
                if (!feed.takes(transaction_) || !clears.try_emplace(&feed, &maker, origin).second) continue;
                if (taker->name != maker.table().name()) require_all_partitions(*taker, relations);
                feeds.push_back(&feed);
            }
        }
    }
    for (const Feed* feed : children_first(feeds)) {
        const auto& [maker, origin] = clears.at(feed);
        maker->add(*batch_, feed->table, origin, [&](std::size_t entry) { return entry == feed->entry; });
    }
}

/// A clear would also remove the rows of the other partitions, and nothing says which rows were this one's.
void Transactions::require_all_partitions(const Listed& listed, std::span<const std::uint32_t> truncated) {
    const std::vector<PublishedTable> tables = published_tables(connection_, config_);
    for (const PublishedTable* member : members_of(listed.name, tables)) {
        if (std::find(truncated.begin(), truncated.end(), member->id) != truncated.end()) continue;
        fail(Fault::Fatal, code::source,
             fmt::format(
                 "at {} only some partitions of {} were truncated, and the target cannot tell their rows from the rest",
                 format_lsn(frame_->position), listed.name.qualified()),
             fmt::format("run `rowhook refresh --table {}`, after which the stream goes on", listed.name.qualified()));
    }
}

}  // namespace rh::postgres
