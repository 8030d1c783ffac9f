#include "drivers/drivers.hpp"

#include <algorithm>

#include "drivers/open_target.hpp"
#include "drivers/servers.hpp"
#include "exit_host/loader/load.hpp"
#include "mapping/plan.hpp"
#include "sources/csv/open.hpp"
#include "sources/file/open.hpp"
#include "sources/query/open.hpp"

namespace rh {

std::unique_ptr<Target> BuiltInDrivers::open_target(const TargetConfig& config) {
    return rh::open_target(config, Access::ReadWrite);
}

std::unique_ptr<Source> BuiltInDrivers::open_source(const PipelineConfig& pipeline, const Limits& limits,
                                                    Catalog& catalog, bool follow) {
    switch (pipeline.source->kind) {
        case SourceKind::File: return open_file_source(*pipeline.source, limits, catalog, follow);
        case SourceKind::Spool: return open_spool_source(*pipeline.source, limits, catalog, follow);
        case SourceKind::Postgres: return open_postgres_source(pipeline, limits, catalog, follow);
        case SourceKind::Kafka: break;
    }
    return open_kafka_source(pipeline, limits, catalog, follow);
}

void BuiltInDrivers::prepare_refresh(const PipelineConfig& pipeline) {
    const bool reads_source = std::any_of(pipeline.tables.begin(), pipeline.tables.end(),
                                          [](const TableRule& rule) { return !rule.refresh; });
    if (pipeline.source && pipeline.source->kind == SourceKind::Postgres && reads_source)
        prepare_postgres_refresh(pipeline);
}

std::vector<std::unique_ptr<RefreshRows>> BuiltInDrivers::open_refresh(const PipelineConfig& pipeline,
                                                                       const TableChoice& is_chosen,
                                                                       const Limits& limits, Catalog& catalog) {
    std::vector<std::unique_ptr<RefreshRows>> tables;
    for (std::size_t index = 0; index < pipeline.tables.size(); ++index) {
        const TableRule& rule = pipeline.tables[index];
        if (!rule.refresh || !is_chosen(rule, named_by(rule))) continue;
        const RefreshConfig& refresh = *rule.refresh;
        if (refresh.csv.empty()) {
            auto database = rh::open_target(target_from_url(refresh.url, refresh.place), Access::ReadOnly);
            tables.push_back(open_query_rows(std::move(database), refresh, catalog, index));
        } else {
            tables.push_back(open_csv_rows(refresh, limits, catalog, index));
        }
    }
    if (pipeline.source && pipeline.source->kind == SourceKind::Postgres) {
        const auto is_left = [&](const TableRule& rule, const Table& table) {
            return !rule.refresh && is_chosen(rule, table);
        };
        for (auto& rows : open_postgres_refresh(pipeline, is_left, limits, catalog)) tables.push_back(std::move(rows));
    }
    return tables;
}

std::unique_ptr<ExitLibrary> BuiltInDrivers::load_exit(const ExitConfig& config) {
    return rh::load_exit(config);
}

std::unique_ptr<Notifier> BuiltInDrivers::load_notifier(const PipelineConfig& pipeline) {
    return rh::load_notifier(*pipeline.notify, pipeline.name);
}

}  // namespace rh
