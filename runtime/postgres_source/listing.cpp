#include "postgres_source/listing.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <set>

#include "mapping/plan.hpp"
#include "model/table_name.hpp"
#include "support/text.hpp"

namespace rh::postgres {
namespace {

constexpr std::size_t longest_part = 255;

std::string fitted(std::string part) {
    if (part.size() <= longest_part) return part;
    const std::string hash = fmt::format(" {:016x}", XXH3_64bits(part.data(), part.size()));
    return std::string(cut_at_character(part, longest_part - hash.size())) + hash;
}

void add_after_parents(Feed* feed, const std::vector<Feed*>& all, std::set<Feed*>& seen, std::vector<Feed*>& order) {
    if (!seen.insert(feed).second) return;
    for (Feed* other : all) {
        if (refers_to(*feed, *other)) add_after_parents(other, all, seen, order);
    }
    order.push_back(feed);
}

}  // namespace

Listed& Listing::look_up(const TableName& name) {
    const auto [place, is_new] = tables_.try_emplace(name, Listed{name});
    Listed& listed = place->second;
    if (!is_new) return listed;
    try {
        for (const SourceTable* table : catalog_.tables_taking(name.schema, name.name)) {
            listed.feeds.push_back(make_feed(listed, *table));
            const std::string& source = catalog_.map().tables[table->entry].source;
            listed.is_named = listed.is_named || source == name.name || source == name.qualified();
        }
    } catch (const Error& error) {
        if (error.failure().code != code::config) throw;
        listed.clash = error.failure();
    }
    return listed;
}

Feed Listing::make_feed(const Listed& listed, const SourceTable& table) const {
    const MapConfig& map = catalog_.map();
    const TableConfig& entry = map.tables[table.entry];
    Feed feed{listed.name, table.entry, entry.into, target_name(entry, table)};
    const auto twins = std::count_if(listed.feeds.begin(), listed.feeds.end(),
                                     [&](const Feed& other) { return other.shares_target_with(feed); });
    feed.part = fitted(fmt::format("{} into {}.{}{}", listed.name.qualified(), map.targets[entry.into].name,
                                   feed.target, twins == 0 ? "" : fmt::format(" {}", twins + 1)));
    if (entry.into >= bookmarks_.size()) return feed;
    for (const Bookmark& bookmark : bookmarks_[entry.into]) {
        if (bookmark.part != feed.part) continue;
        feed.join = Join::of_bookmark(bookmark);
        feed.is_loaded = !has_lapsed(bookmark);
    }
    return feed;
}

std::vector<Listed*> Listing::takers_of(const SentTable& table) {
    std::vector<Listed*> takers;
    Listed* highest = nullptr;
    for (const TableName& name : table.lineage) {
        Listed& listed = look_up(name);
        if (listed.is_named) takers.push_back(&listed);
        if (!listed.feeds.empty() || listed.clash) highest = &listed;
    }
    if (takers.empty() && highest != nullptr) takers.push_back(highest);
    if (highest != nullptr && highest->clash) throw Error(*highest->clash);
    return takers;
}

std::vector<Listed*> Listing::takers_of(const std::vector<PublishedTable>& tables) {
    std::vector<Listed*> all;
    std::set<Listed*> seen;
    for (const PublishedTable& table : tables) {
        for (Listed* taker : takers_of(table)) {
            if (seen.insert(taker).second) all.push_back(taker);
        }
    }
    return all;
}

std::vector<Bookmark> Listing::lapse_all_but(const std::vector<Listed*>& current) {
    std::set<std::string_view> parts{""};
    for (const Listed* listed : current) {
        for (const Feed& feed : listed->feeds) parts.insert(feed.part);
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

bool refers_to(const Feed& child, const Feed& parent) {
    return child.into == parent.into &&
           std::any_of(child.references.begin(), child.references.end(),
                       [&](const std::string& name) { return may_name_one_table(name, parent.target); });
}

std::vector<Feed*> parents_first(const std::vector<Feed*>& feeds) {
    std::set<Feed*> seen;
    std::vector<Feed*> order;
    for (Feed* feed : feeds) add_after_parents(feed, feeds, seen, order);
    return order;
}

std::vector<Feed*> children_first(std::vector<Feed*> feeds) {
    std::reverse(feeds.begin(), feeds.end());
    feeds = parents_first(feeds);
    std::reverse(feeds.begin(), feeds.end());
    return feeds;
}

std::vector<std::vector<Feed*>> linked_groups(std::vector<Feed*> feeds) {
    std::vector<std::vector<Feed*>> groups;
    while (!feeds.empty()) {
        std::vector<Feed*> group{feeds.front()};
        feeds.erase(feeds.begin());
        for (std::size_t next = 0; next < group.size(); ++next) {
            const Feed& member = *group[next];
            const auto linked = std::stable_partition(feeds.begin(), feeds.end(), [&](const Feed* other) {
                return !member.shares_target_with(*other) && !refers_to(member, *other) && !refers_to(*other, member);
            });
            group.insert(group.end(), linked, feeds.end());
            feeds.erase(linked, feeds.end());
        }
        groups.push_back(parents_first(group));
    }
    return groups;
}

}  // namespace rh::postgres
