#include <algorithm>

#include "sources/postgres/driver.hpp"
#include "sources/postgres/load/table_copy.hpp"
#include "sources/postgres/server/readiness.hpp"

namespace rh::postgres {
namespace {

constexpr Duration longest_wait(100);

class TableRows final : public RefreshRows {
public:
    TableRows(std::shared_ptr<Snapshot> snapshot, Catalog& catalog, const Limits& limits, TableSync sync)
        : snapshot_(std::move(snapshot)),
          sync_(std::move(sync)),
          copy_(*snapshot_, catalog, limits, sync_, snapshot_->visibility().position) {
        Batch first;
        copy_.add_step(first, Operation::RefreshBegin);
        if (const Rejection* rejection = first.changes.front().rejection) throw Error(rejection->failure);
        table_ = first.changes.front().table;
    }

    [[nodiscard]] const SourceTable& table() const override { return *table_; }
    bool read(Batch& batch) override { return copy_.add_rows(batch, longest_wait); }

    [[nodiscard]] std::optional<Bookmark> bookmark() const override {
        return snapshot_->visibility().bookmark(sync_.part);
    }

    [[nodiscard]] bool awaits_load(const std::vector<Bookmark>& stored) const override {
        const auto is_loaded = [&](const Bookmark& table) { return table.part == sync_.part && !has_lapsed(table); };
        return snapshot_->config().initial_refresh && std::none_of(stored.begin(), stored.end(), is_loaded);
    }

    [[nodiscard]] std::optional<double> progress() const override {
        const double total = copy_.estimated_rows();
        return total > 0 ? std::optional(std::min(static_cast<double>(copy_.rows()) / total, 1.0)) : std::nullopt;
    }

private:
    std::shared_ptr<Snapshot> snapshot_;
    TableSync sync_;
    TableCopy copy_;
    const SourceTable* table_ = nullptr;
};

}  // namespace

void Driver::prepare_refresh(const PipelineConfig& pipeline) const {
    Connection connection = connect(settings_of(pipeline));
    Problems problems;
    check_server(connection, pipeline, problems);
    require_none(problems);
    if (const std::optional<Slot> slot = find_slot(connection, settings_of(pipeline))) {
        if (slot->defect) throw Error(*slot->defect);
        return;
    }
    Connection replication = connect_for_replication(settings_of(pipeline));
    SlotCreation creation(replication, settings_of(pipeline));
    while (!creation.await(longest_wait)) continue;
}

RefreshTables Driver::open_refresh(const Limits& limits, Catalog& catalog, const TableChoice& is_chosen) const {
    const PipelineConfig& pipeline = catalog.pipeline();
    Connection connection = connect(settings_of(pipeline));
    TableRouting routing(catalog, {});
    std::vector<TableSync> syncs;
    std::vector<TableName> names;
    for (const RoutedTable* routed : routing.destinations_of(published_tables(connection, settings_of(pipeline)))) {
        for (const TableSync& sync : routed->syncs) {
            if (!is_chosen(pipeline.tables[sync.rule], {sync.table.schema, sync.table.name})) continue;
            syncs.push_back(sync);
            names.push_back(sync.table);
        }
    }
    RefreshTables rows;
    if (syncs.empty()) return rows;
    if (!find_slot(connection, settings_of(pipeline))) throw Error(dropped_slot(settings_of(pipeline)));

    const auto snapshot = std::make_shared<Snapshot>(settings_of(pipeline), std::move(names));
    while (!snapshot->take()) continue;
    for (TableSync& sync : syncs)
        rows.push_back(std::make_unique<TableRows>(snapshot, catalog, limits, std::move(sync)));
    return rows;
}

}  // namespace rh::postgres
