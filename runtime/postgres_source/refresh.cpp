#include <algorithm>

#include "postgres_source/open.hpp"
#include "postgres_source/readiness.hpp"
#include "postgres_source/table_copy.hpp"

namespace rh::postgres {
namespace {

constexpr Duration longest_wait(100);

class TableRows final : public RefreshRows {
public:
    TableRows(std::shared_ptr<Snapshot> snapshot, Catalog& catalog, const Limits& limits, Feed feed)
        : snapshot_(std::move(snapshot)),
          feed_(std::move(feed)),
          copy_(*snapshot_, catalog, limits, feed_, snapshot_->join().position) {
        Batch first;
        copy_.add_step(first, Operation::RefreshBegin);
        if (const Rejection* rejection = first.changes.front().rejection) throw Error(rejection->failure);
        table_ = first.changes.front().table;
    }

    [[nodiscard]] const SourceTable& table() const override { return *table_; }
    bool read(Batch& batch) override { return copy_.add_rows(batch, longest_wait); }

    [[nodiscard]] std::optional<Bookmark> bookmark() const override { return snapshot_->join().bookmark(feed_.part); }

    [[nodiscard]] std::optional<double> progress() const override {
        const double total = copy_.estimated_rows();
        return total > 0 ? std::optional(std::min(static_cast<double>(copy_.rows()) / total, 1.0)) : std::nullopt;
    }

private:
    std::shared_ptr<Snapshot> snapshot_;
    Feed feed_;
    TableCopy copy_;
    const SourceTable* table_ = nullptr;
};

}  // namespace

void prepare_refresh(const MapConfig& map) {
    Connection connection = connect(*map.source);
    Problems problems;
    check_server(connection, map, problems);
    require_none(problems);
    if (const std::optional<Slot> slot = find_slot(connection, *map.source)) {
        if (slot->defect) throw Error(*slot->defect);
        return;
    }
    Connection replication = connect_for_replication(*map.source);
    SlotCreation creation(replication, *map.source);
    while (!creation.await(longest_wait)) continue;
}

std::vector<std::unique_ptr<RefreshRows>> open_refresh(Catalog& catalog, const Limits& limits,
                                                       const TableChoice& is_chosen) {
    const MapConfig& map = catalog.map();
    Connection connection = connect(*map.source);
    Listing listing(catalog, {});
    std::vector<Feed> feeds;
    std::vector<TableName> names;
    for (const Listed* listed : listing.takers_of(published_tables(connection, *map.source))) {
        for (const Feed& feed : listed->feeds) {
            if (!is_chosen(map.tables[feed.entry], {feed.table.schema, feed.table.name})) continue;
            feeds.push_back(feed);
            names.push_back(feed.table);
        }
    }
    std::vector<std::unique_ptr<RefreshRows>> rows;
    if (feeds.empty()) return rows;
    if (!find_slot(connection, *map.source)) throw Error(dropped_slot(*map.source));

    const auto snapshot = std::make_shared<Snapshot>(*map.source, std::move(names));
    while (!snapshot->take()) continue;
    for (Feed& feed : feeds) rows.push_back(std::make_unique<TableRows>(snapshot, catalog, limits, std::move(feed)));
    return rows;
}

}  // namespace rh::postgres
