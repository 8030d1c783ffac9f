#include "drivers/drivers.hpp"

#include <algorithm>

#include "drivers/list.hpp"
#include "exit_host/loader/load.hpp"
#include "mapping/plan.hpp"
#include "sources/csv/open.hpp"
#include "sources/query/open.hpp"

namespace rh {

void BuiltInDrivers::prepare_refresh(const PipelineConfig& pipeline) {
    const bool reads_source = std::any_of(pipeline.tables.begin(), pipeline.tables.end(),
                                          [](const TableRule& rule) { return !rule.refresh; });
    if (pipeline.source && reads_source) pipeline.source->driver->prepare_refresh(pipeline);
}

RefreshTables BuiltInDrivers::open_refresh(const PipelineConfig& pipeline, const TableChoice& is_chosen,
                                           const Limits& limits, Catalog& catalog) {
    RefreshTables tables;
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
    if (source_traits(pipeline).can_load) {
        const auto is_left = [&](const TableRule& rule, const Table& table) {
            return !rule.refresh && is_chosen(rule, table);
        };
        for (auto& rows : pipeline.source->driver->open_refresh(limits, catalog, is_left))
            tables.push_back(std::move(rows));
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
