#include "wiring/drivers.hpp"

#include <algorithm>

#include "exit/load.hpp"
#include "mapping/plan.hpp"
#include "source/open.hpp"
#include "target/open.hpp"
#include "wiring/servers.hpp"

namespace rh {

std::unique_ptr<Target> BuiltInDrivers::open_target(const TargetConfig& config) {
    return rh::open_target(config, Access::ReadWrite);
}

std::unique_ptr<Source> BuiltInDrivers::open_source(const MapConfig& map, const Limits& limits, Catalog& catalog,
                                                    bool follow) {
    switch (map.source->kind) {
        case SourceKind::File: return open_file_source(*map.source, limits, catalog, follow);
        case SourceKind::Spool: return open_spool_source(*map.source, limits, catalog, follow);
        case SourceKind::Postgres: return open_postgres_source(map, limits, catalog, follow);
        case SourceKind::Kafka: break;
    }
    return open_kafka_source(map, limits, catalog, follow);
}

void BuiltInDrivers::prepare_refresh(const MapConfig& map) {
    const bool reads_source =
        std::any_of(map.tables.begin(), map.tables.end(), [](const TableConfig& entry) { return !entry.refresh; });
    if (map.source && map.source->kind == SourceKind::Postgres && reads_source) prepare_postgres_refresh(map);
}

std::vector<std::unique_ptr<RefreshRows>> BuiltInDrivers::open_refresh(const MapConfig& map,
                                                                       const TableChoice& is_chosen,
                                                                       const Limits& limits, Catalog& catalog) {
    std::vector<std::unique_ptr<RefreshRows>> tables;
    for (std::size_t index = 0; index < map.tables.size(); ++index) {
        const TableConfig& entry = map.tables[index];
        if (!entry.refresh || !is_chosen(entry, named_by(entry))) continue;
        const RefreshConfig& refresh = *entry.refresh;
        if (refresh.csv.empty()) {
            auto database = rh::open_target(target_from_url(refresh.url, refresh.place), Access::ReadOnly);
            tables.push_back(open_query_rows(std::move(database), refresh, catalog, index));
        } else {
            tables.push_back(open_csv_rows(refresh, limits, catalog, index));
        }
    }
    if (map.source && map.source->kind == SourceKind::Postgres) {
        const auto is_left = [&](const TableConfig& entry, const Table& table) {
            return !entry.refresh && is_chosen(entry, table);
        };
        for (auto& rows : open_postgres_refresh(map, is_left, limits, catalog)) tables.push_back(std::move(rows));
    }
    return tables;
}

std::unique_ptr<ExitLibrary> BuiltInDrivers::load_exit(const ExitConfig& config) {
    return rh::load_exit(config);
}

std::unique_ptr<Notifier> BuiltInDrivers::load_notifier(const MapConfig& map) {
    return rh::load_notifier(*map.notify, map.name);
}

}  // namespace rh
