#include "sources/postgres/table_routing.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <set>

#include "mapping/plan.hpp"
#include "support/utf8.hpp"

namespace rh::postgres {
namespace {

constexpr std::size_t longest_part = 255;

std::string fitted(std::string part) {
    if (part.size() <= longest_part) return part;
    const std::string hash = fmt::format(" {:016x}", XXH3_64bits(part.data(), part.size()));
    return std::string(cut_at_character(part, longest_part - hash.size())) + hash;
}

}  // namespace

RoutedTable& TableRouting::look_up(const TableName& name) {
    const auto [place, is_new] = tables_.try_emplace(name, RoutedTable{name});
    RoutedTable& routed = place->second;
    if (!is_new) return routed;
    routed.is_excepted = catalog_.is_excepted(name.schema, name.name);
    try {
        for (const SourceTable* table : catalog_.tables_taking(name.schema, name.name)) {
            routed.syncs.push_back(make_sync(routed, *table));
            const std::string& source = catalog_.pipeline().tables[table->rule].source;
            routed.is_named = routed.is_named || source == name.name || source == name.qualified();
        }
    } catch (const Error& error) {
        if (error.failure().code != code::config) throw;
        routed.clash = error.failure();
    }
    return routed;
}

TableSync TableRouting::make_sync(const RoutedTable& routed, const SourceTable& table) const {
    const PipelineConfig& pipeline = catalog_.pipeline();
    const TableRule& rule = pipeline.tables[table.rule];
    TableSync sync{{rule.into, target_name(rule, table), {}, rule.mapping == MappingKind::ConsolidateMany},
                   routed.name,
                   table.rule};
    const auto twins = std::count_if(routed.syncs.begin(), routed.syncs.end(),
                                     [&](const TableSync& other) { return other.shares_table_with(sync); });
    sync.part = fitted(fmt::format("{} into {}.{}{}", routed.name.qualified(), pipeline.targets[rule.into].name,
                                   sync.target, twins == 0 ? "" : fmt::format(" {}", twins + 1)));
    if (rule.into >= bookmarks_.size()) return sync;
    for (const Bookmark& bookmark : bookmarks_[rule.into]) {
        if (bookmark.part == sync.part) sync.state = TableState::of(bookmark);
    }
    return sync;
}

std::vector<RoutedTable*> TableRouting::destinations_of(const SentTable& table) {
    std::vector<RoutedTable*> destinations;
    RoutedTable* highest = nullptr;
    const RoutedTable* excepted = nullptr;
    for (const TableName& name : table.lineage) {
        RoutedTable& routed = look_up(name);
        if (routed.is_named) destinations.push_back(&routed);
        if (!routed.syncs.empty() || routed.clash) highest = &routed;
        if (routed.is_excepted) {
            highest = nullptr;
            excepted = &routed;
        }
    }
    if (destinations.empty() && excepted != nullptr && highest != nullptr && !highest->syncs.empty()) {
        fail_usage(catalog_.pipeline().tables[highest->syncs.front().rule].place,
                   fmt::format("`except` leaves out {}, but it is a partition of {}, which is copied whole",
                               excepted->name.qualified(), highest->name.qualified()),
                   "leave out the whole table, or publish only the partitions that you want");
    }
    if (destinations.empty() && highest != nullptr) destinations.push_back(highest);
    if (highest != nullptr && highest->clash) throw Error(*highest->clash);
    return destinations;
}

std::vector<RoutedTable*> TableRouting::destinations_of(const std::vector<PublishedTable>& tables) {
    std::vector<RoutedTable*> all;
    std::set<RoutedTable*> seen;
    for (const PublishedTable& table : tables) {
        for (RoutedTable* destination : destinations_of(table)) {
            if (seen.insert(destination).second) all.push_back(destination);
        }
    }
    return all;
}

std::vector<Bookmark> TableRouting::lapse_all_but(const std::vector<RoutedTable*>& current) {
    std::set<std::string_view> parts{""};
    for (const RoutedTable* routed : current) {
        for (const TableSync& sync : routed->syncs) parts.insert(sync.part);
    }
    std::vector<Bookmark> changed;
    for (std::vector<Bookmark>& of_target : bookmarks_) {
        for (Bookmark& bookmark : of_target) {
            if (!parts.contains(bookmark.part) && !has_lapsed(bookmark)) changed.push_back(bookmark = lapsed(bookmark));
        }
    }
    return changed;
}

std::vector<const PublishedTable*> members_of(const TableName& name, const std::vector<PublishedTable>& tables) {
    std::vector<const PublishedTable*> members;
    for (const PublishedTable& table : tables) {
        if (std::find(table.lineage.begin(), table.lineage.end(), name) != table.lineage.end())
            members.push_back(&table);
    }
    return members;
}

}  // namespace rh::postgres
