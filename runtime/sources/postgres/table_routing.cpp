#include "sources/postgres/table_routing.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <set>

#include "config/copies.hpp"
#include "config/policy.hpp"
#include "mapping/plan.hpp"
#include "sources/postgres/identity/stored_identity.hpp"
#include "support/utf8.hpp"

namespace rh::postgres {
namespace {

constexpr std::size_t longest_part = 255;

std::string fitted(std::string part) {
    if (part.size() <= longest_part) return part;
    const std::string hash = fmt::format(" {:016x}", XXH3_64bits(part.data(), part.size()));
    return std::string(cut_at_character(part, longest_part - hash.size())) + hash;
}

Bookmarks bookmarks_in(const Catalog& catalog) {
    Bookmarks bookmarks;
    for (const TargetCatalog& target : catalog.target_tables()) bookmarks.push_back(target.bookmarks);
    return bookmarks;
}

bool was_reset(const Catalog& catalog) {
    return std::ranges::any_of(catalog.target_tables(),
                               [](const TargetCatalog& target) { return target.tables_before_reset.has_value(); });
}

/// The first commit of a stream has a bookmark for each table that it found.
bool has_met_tables(const Bookmarks& bookmarks) {
    return std::ranges::any_of(bookmarks, [](const std::vector<Bookmark>& own) {
        return own.size() > 1 && std::ranges::count(own, "", &Bookmark::part) > 0;
    });
}

/// A partition that has an entry beside that of its parent sends each of its rows to both.
void refuse_bare_copies(const PipelineConfig& pipeline, const std::vector<RoutedTable*>& destinations,
                        const PublishedTable& table) {
    for (const RoutedTable* routed : destinations) {
        for (const RoutedTable* relative : destinations) {
            if (relative == routed) continue;
            const Table source{.schema = routed->name.schema, .name = routed->name.name, .columns = table.columns};
            for (const TableSync& sync : routed->syncs) {
                for (const TableSync& other : relative->syncs) {
                    if (auto copy = bare_copy(pipeline.tables[sync.rule], pipeline.tables[other.rule], source))
                        throw Error(std::move(*copy));
                }
            }
        }
    }
}

}  // namespace

TableRouting::TableRouting(Catalog& catalog, Bookmarks bookmarks)
    : catalog_(catalog),
      bookmarks_(std::move(bookmarks)),
      has_begun_(has_met_tables(bookmarks_) || was_reset(catalog)) {}

TableRouting::TableRouting(Catalog& catalog) : TableRouting(catalog, bookmarks_in(catalog)) {}

RoutedTable& TableRouting::look_up(const TableName& name) {
    const auto [place, is_new] = tables_.try_emplace(name, RoutedTable{name});
    RoutedTable& routed = place->second;
    if (!is_new) return routed;
    routed.is_excepted = catalog_.is_excepted(name.schema, name.name);
    try {
        for (const SourceTable* table : catalog_.tables_taking(name.schema, name.name)) {
            routed.syncs.push_back(make_sync(routed, *table));
            routed.is_named = routed.is_named || routed.syncs.back().is_named;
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
    sync.slot = table.slot;
    sync.keeps_schema = table.keeps_schema;
    sync.is_named = !is_glob(rule.source);
    if (rule.into >= bookmarks_.size()) return sync;
    for (const Bookmark& bookmark : bookmarks_[rule.into]) {
        if (bookmark.part != sync.part) continue;
        sync.state = TableState::of(bookmark);
        sync.has_lapsed = has_lapsed(bookmark);
        if (sync.has_lapsed) {
            sync.lapsed_identity = identity_in(bookmark);
        } else if (std::optional<TableIdentity> stored = identity_in(bookmark)) {
            sync.set_identity(std::move(*stored));
        }
    }
    return sync;
}

std::vector<TableIdentity> TableRouting::stored_identities() const {
    std::vector<TableIdentity> identities;
    for (std::size_t into = 0; into < bookmarks_.size(); ++into) {
        for (const Bookmark& bookmark : bookmarks_[into]) {
            std::optional<TableIdentity> stored = has_lapsed(bookmark) ? std::nullopt : identity_in(bookmark);
            if (stored && stored->into == catalog_.pipeline().targets[into].name)
                identities.push_back(std::move(*stored));
        }
    }
    return identities;
}

bool TableRouting::has_let_go_of(std::uint32_t id) const {
    const auto had_it = [&](const Bookmark& bookmark) {
        return !bookmark.part.empty() && has_lapsed(bookmark) &&
               identity_in(bookmark).value_or(TableIdentity()).member(id) != nullptr;
    };
    return std::ranges::any_of(bookmarks_, [&](const auto& own) { return std::ranges::any_of(own, had_it); });
}

bool TableRouting::protects(const RoutedTable& table) const {
    return std::ranges::any_of(
        table.syncs, [&](const TableSync& sync) { return is_protected(catalog_.pipeline().tables[sync.rule]); });
}

bool TableRouting::is_known(const RoutedTable& table, std::uint32_t id) const {
    const auto is_it = [&](const TableIdentity& known) {
        return known.id == id && TableName{known.schema, known.name} == table.name && !known.is_named_to_protect;
    };
    // Format 1 has loaded tables with no identity.
    const auto has_it = [&](const TableSync& sync) {
        if (sync.identity) return is_it(*sync.identity);
        const auto& before_reset = catalog_.target_tables()[sync.into].tables_before_reset;
        return sync.state.load != TableState::Load::NotBegun ||
               (before_reset && !sync.has_lapsed && std::ranges::count(*before_reset, table.name.qualified()) > 0);
    };
    return std::ranges::any_of(table.syncs, has_it) ||
           std::ranges::any_of(catalog_.target_tables(), [&](const TargetCatalog& target) {
               return std::ranges::any_of(target.identities, is_it);
           });
}

void TableRouting::leave_out(RoutedTable& table, const std::string& why) {
    if (std::exchange(table.is_left_out, true)) return;
    left_out_.push_back(
        {Fault::Usage, code::config, fmt::format("{} is left out, since it {}", table.name.qualified(), why),
         fmt::format("give it an entry with `source: {}` and the masks that it needs, or put it under `except`",
                     table.name.qualified()),
         catalog_.pipeline().tables[table.syncs.front().rule].place});
}

void TableRouting::judge(RoutedTable& taken, std::uint32_t id, const PublishedTable& table, bool is_protected_itself) {
    if (has_begun_ && !is_known(taken, id))
        leave_out(taken, "is new to a subscription that protects values, and may hold them");
    if (is_protected_itself) leave_out(taken, "has a protected partition, " + table.name().qualified());
    for (const TableName& name : table.inherits_from) {
        const RoutedTable& parent = look_up(name);
        if (protects(parent) && !std::ranges::equal(parent.syncs, taken.syncs, {}, &TableSync::rule, &TableSync::rule))
            leave_out(taken, "inherits from the protected table " + name.qualified());
    }
}

std::vector<RoutedTable*> TableRouting::destinations_of(const PublishedTable& table) {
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
    refuse_bare_copies(catalog_.pipeline(), destinations, table);
    if (destinations.empty() && excepted != nullptr && highest != nullptr && !highest->syncs.empty()) {
        fail_usage(catalog_.pipeline().tables[highest->syncs.front().rule].place,
                   fmt::format("`except` leaves out {}, but it is a partition of {}, which is copied whole",
                               excepted->name.qualified(), highest->name.qualified()),
                   "leave out the whole table, or publish only the partitions that you want");
    }
    if (highest == nullptr) return destinations;
    if (highest->clash) throw Error(*highest->clash);
    if (!highest->is_named && has_protected_table(catalog_.pipeline())) {
        const auto depth =
            static_cast<std::size_t>(std::ranges::find(table.lineage, highest->name) - table.lineage.begin());
        judge(*highest, table.lineage_ids[depth], table,
              std::ranges::any_of(destinations, [&](const RoutedTable* named) { return protects(*named); }));
    }
    if (destinations.empty() && !highest->is_left_out) destinations.push_back(highest);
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
    std::erase_if(all, [](const RoutedTable* routed) { return routed->is_left_out; });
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
