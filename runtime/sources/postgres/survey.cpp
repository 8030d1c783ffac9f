#include <map>
#include <utility>

#include "clients/postgres/reactions.hpp"
#include "sources/postgres/driver.hpp"
#include "sources/postgres/table_routing.hpp"

namespace rh::postgres {

std::optional<SourceSurvey> Driver::survey(const PipelineConfig& pipeline, const TargetTables& targets) const {
    Connection connection = connect(settings_of(pipeline));
    Catalog catalog(pipeline, targets);
    TableRouting routing(catalog);
    std::map<const TableSync*, std::size_t> places;
    SourceSurvey survey{.reactions = read_reactions(connection)};
    for (const PublishedTable& table : published_tables(connection, settings_of(pipeline))) {
        for (const RoutedTable* routed : routing.destinations_of(table)) {
            for (const TableSync& sync : routed->syncs) {
                const auto [place, is_new] = places.try_emplace(&sync, survey.feeds.size());
                if (is_new) {
                    survey.feeds.push_back({.rule = sync.rule,
                                            .source = {sync.table.schema, sync.table.name},
                                            .root = table.lineage.back().qualified(),
                                            .target = sync.target});
                }
                survey.feeds[place->second].is_filtered |= !table.row_filter.empty();
            }
        }
    }
    return survey;
}

}  // namespace rh::postgres
