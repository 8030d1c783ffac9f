#include <algorithm>

#include "sources/postgres/load/table_copy.hpp"
#include "sources/postgres/open.hpp"
#include "sources/postgres/server/readiness.hpp"

namespace rh::postgres {
namespace {

constexpr Duration longest_wait(100);

class TableRows final : public RefreshRows {
public:
    TableRows(std::shared_ptr<Snapshot> snapshot, Catalog& catalog, const Limits& limits, TableSync sync)
        : snapshot_(std::move(snapshot)),
          sync_(std::move(sync)),
          copy_(*snapshot_, catalog, limits, sync_, snapshot_->join().position) {
        Batch first;
        copy_.add_step(first, Operation::RefreshBegin);
        if (const Rejection* rejection = first.changes.front().rejection) throw Error(rejection->failure);
        table_ = first.changes.front().table;
    }

    [[nodiscard]] const SourceTable& table() const override { return *table_; }
    bool read(Batch& batch) override { return copy_.add_rows(batch, longest_wait); }

    [[nodiscard]] std::optional<Bookmark> bookmark() const override { return snapshot_->join().bookmark(sync_.part); }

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

void prepare_refresh(const PipelineConfig& pipeline) {
    Connection connection = connect(*pipeline.source);
    Problems problems;
    check_server(connection, pipeline, problems);
    require_none(problems);
    if (const std::optional<Slot> slot = find_slot(connection, *pipeline.source)) {
        if (slot->defect) throw Error(*slot->defect);
        return;
    }
    Connection replication = connect_for_replication(*pipeline.source);
    SlotCreation creation(replication, *pipeline.source);
    while (!creation.await(longest_wait)) continue;
}

std::vector<std::unique_ptr<RefreshRows>> open_refresh(Catalog& catalog, const Limits& limits,
                                                       const TableChoice& is_chosen) {
    const PipelineConfig& pipeline = catalog.pipeline();
    Connection connection = connect(*pipeline.source);
    TableRouting routing(catalog, {});
    std::vector<TableSync> syncs;
    std::vector<TableName> names;
    for (const RoutedTable* routed : routing.destinations_of(published_tables(connection, *pipeline.source))) {
        for (const TableSync& sync : routed->syncs) {
            if (!is_chosen(pipeline.tables[sync.rule], {sync.table.schema, sync.table.name})) continue;
            syncs.push_back(sync);
            names.push_back(sync.table);
        }
    }
    std::vector<std::unique_ptr<RefreshRows>> rows;
    if (syncs.empty()) return rows;
    if (!find_slot(connection, *pipeline.source)) throw Error(dropped_slot(*pipeline.source));

    const auto snapshot = std::make_shared<Snapshot>(*pipeline.source, std::move(names));
    while (!snapshot->take()) continue;
    for (TableSync& sync : syncs)
        rows.push_back(std::make_unique<TableRows>(snapshot, catalog, limits, std::move(sync)));
    return rows;
}

}  // namespace rh::postgres
