#include "apply/privacy/linked_keys.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "apply/privacy/fingerprint.hpp"
#include "apply/privacy/handling.hpp"
#include "apply/privacy/records.hpp"
#include "apply/triggers/comparison.hpp"
#include "config/table_names.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

/// One column at one end of a foreign key, as one entry writes it.
struct KeyEnd {
    const TableRule* rule = nullptr;
    std::string table;
    std::string column;
    std::vector<MaskedColumn> masks;
    std::optional<Type> type;
};

/// The entries that write each table, under the name that foreign keys have for it.
using Feeds = std::multimap<std::string, Feed>;

class LinkedKeys {
public:
    LinkedKeys(const PipelineConfig& pipeline, const TargetTables& tables, const FinalTables& finals,
               Problems& problems)
        : pipeline_(pipeline), tables_(tables), finals_(finals), problems_(problems) {}

    void check(const std::vector<Reaction>& reactions, const Feeds& feeds, bool has_source_names) {
        for (const Reaction& key : reactions) {
            if (key.kind != Reaction::Kind::KeyToParent) continue;
            for (std::size_t at = 0; at < std::min(key.columns.size(), key.parent_columns.size()); ++at) {
                const std::vector<KeyEnd> parents = ends(feeds, key.parent(), key.parent_columns[at], has_source_names);
                for (const KeyEnd& child : ends(feeds, key.child(), key.columns[at], has_source_names)) {
                    const auto joins = [&](const KeyEnd& parent) { return can_join(parent, child); };
                    if (!parents.empty() && std::ranges::none_of(parents, joins)) refuse(parents.front(), child);
                }
            }
        }
    }

private:
    [[nodiscard]] std::vector<KeyEnd> ends(const Feeds& feeds, const std::string& table, const std::string& column,
                                           bool has_source_names) const {
        std::vector<KeyEnd> found;
        for (auto [each, end] = feeds.equal_range(table); each != end; ++each) {
            const Feed& feed = each->second;
            const TableRule& rule = pipeline_.tables[feed.rule];
            const auto renamed = std::ranges::find(rule.columns, column, &ColumnRule::source);
            const bool is_renamed = has_source_names && renamed != rule.columns.end();
            const std::string& name = is_renamed ? renamed->target : column;
            const bool is_summed_away =
                rule.mapping == MappingKind::Summarize && std::ranges::count(*rule.key, name) == 0;
            if (is_summed_away || (!is_renamed && std::ranges::count(rule.exclude, column) != 0)) continue;
            found.push_back({&rule, feed.source.qualified_name(), name, masks_on(rule, name), type_of(feed, name)});
        }
        return found;
    }

    [[nodiscard]] std::optional<Type> type_of(const Feed& feed, const std::string& column) const {
        const auto final = finals_.find({feed.rule, feed.target});
        const Table* const table =
            final != finals_.end() ? &final->second : tables_[pipeline_.tables[feed.rule].into].find(feed.target);
        const std::optional<std::size_t> index = table != nullptr ? table->find(column) : std::nullopt;
        return index ? std::optional(table->columns[*index].type) : std::nullopt;
    }

    static bool is_hashed(const KeyEnd& end) { return std::ranges::any_of(end.masks, is_keyed); }

    static std::string_view difference(const KeyEnd& parent, const KeyEnd& child) {
        const state::Fingerprint first = fingerprint_of(parent.masks, parent.type);
        return difference_between(first, fingerprint_of(child.masks, child.type, first.key_check));
    }

    static bool can_join(const KeyEnd& parent, const KeyEnd& child) {
        if (!is_hashed(parent) && !is_hashed(child)) return true;
        // A reference that is blanked is meant to join nothing, and a user's exit can hash as the mask does.
        if (!child.masks.empty() && !is_hashed(child)) return true;
        const KeyEnd& plain = is_hashed(parent) ? child : parent;
        if (plain.masks.empty() && std::ranges::any_of(plain.rule->exits, may_hide_values)) return true;
        return difference(parent, child).empty();
    }

    void refuse(const KeyEnd& parent, const KeyEnd& child) {
        if (!told_.emplace(child.rule, child.table + "." + child.column).second) return;
        const std::string how = child.masks.empty() ? "is masked, and is not masked itself"
                                : parent.masks.empty()
                                    ? "is not masked, and is masked itself"
                                    : fmt::format("is masked with another {}", difference(parent, child));
        problems_.errors.push_back(
            {Fault::Usage, code::config,
             fmt::format("{}.{} refers to {}.{}, which {}, so their rows would not join as they do in the source",
                         child.table, child.column, parent.table, parent.column, how),
             fmt::format("mask both with the same method, `key` and `hash_length`, or exclude {}", child.column),
             child.rule->place});
    }

    const PipelineConfig& pipeline_;
    const TargetTables& tables_;
    const FinalTables& finals_;
    Problems& problems_;
    std::set<std::pair<const TableRule*, std::string>> told_;
};

}  // namespace

void check_linked_keys(const PipelineConfig& pipeline, const std::vector<Target*>& targets, const TargetTables& tables,
                       const FinalTables& finals, Problems& problems) {
    const auto hashes = [](const TableRule& rule) { return std::ranges::any_of(masked_columns(rule), is_keyed); };
    if (std::ranges::none_of(pipeline.tables, hashes)) return;
    LinkedKeys keys(pipeline, tables, finals, problems);
    const std::optional<SourceSurvey> source =
        pipeline.source ? pipeline.source->driver->survey(pipeline, names_in(pipeline, targets)) : std::nullopt;
    if (source) {
        Feeds feeds;
        for (const Feed& feed : source->feeds) feeds.emplace(feed.root, feed);
        keys.check(source->reactions, feeds, true);
    }
    for (std::size_t into = 0; into < targets.size(); ++into) {
        Target& target = *targets[into];
        const std::vector<Reaction> reactions = survey_target(pipeline, into, target).reactions;
        if (std::ranges::none_of(reactions, &Reaction::is_foreign_key)) continue;
        Feeds feeds;
        if (source) {
            for (const Feed& feed : source->feeds) {
                if (pipeline.tables[feed.rule].into == into) feeds.emplace(target.identify(feed.target), feed);
            }
        } else {
            for (const auto& [rule, table, blank] : destinations_in(pipeline, into, tables[into], {})) {
                feeds.emplace(target.identify(table->name),
                              Feed{.rule = static_cast<std::size_t>(rule - pipeline.tables.data()),
                                   .source = {.name = blank.source.empty() ? table->name : blank.source},
                                   .target = table->name});
            }
        }
        keys.check(reactions, feeds, false);
    }
}

}  // namespace rh
