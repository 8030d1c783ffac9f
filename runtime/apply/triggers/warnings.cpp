#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "apply/triggers/judge.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

/// Why the table can lack a row that the source has; empty where it cannot. A key that is enforced finds that out
/// itself, so what is only possible is not told of it.
std::string why_rows_are_missing(const Copies& copies, const std::string& table, bool is_enforced) {
    if (!copies.is_filled(table)) return is_enforced ? "" : "this subscription does not fill " + table;
    for (const Feed* feed : copies.feeds_of(table)) {
        const TableRule& rule = copies.rule_of(*feed);
        if (feed->is_filtered) return "the source filters the rows of " + table;
        if (rule.suppress.insert || rule.suppress.update) return "`suppress` leaves out changes to " + table;
        for (const ExitConfig& exit : rule.exits) {
            if (exit.stock == "filter" || (exit.stock.empty() && !is_enforced))
                return fmt::format("the exit {} can leave out rows of {}", exit.name, table);
        }
        if (rule.on_error == OnError::Skip && !is_enforced) return "`on_error: skip` can leave out rows of " + table;
    }
    return {};
}

/// Why the table can keep a row that the source has changed or deleted.
std::string why_rows_stay(const Copies& copies, const std::string& table, bool is_enforced) {
    if (!copies.is_filled(table)) return is_enforced ? "" : "this subscription does not fill " + table;
    for (const Feed* feed : copies.feeds_of(table)) {
        const TableRule& rule = copies.rule_of(*feed);
        if (rule.suppress.update || rule.suppress.remove || rule.suppress.clear)
            return "`suppress` leaves out changes to " + table;
        for (const ExitConfig& exit : rule.exits) {
            if (exit.stock == "soft_delete")
                return fmt::format("the exit {} keeps deleted rows of {}", exit.name, table);
        }
    }
    return {};
}

}  // namespace

void warn_of_quiet_reactions(const TargetConfig& target, const TargetSurvey& survey, const Copies& copies,
                             const QuietTables& verdict, Problems& problems) {
    const auto warn = [&](std::string cause, std::string advice) {
        problems.warnings.push_back({Fault::Usage, code::config, std::move(cause), std::move(advice), target.place});
    };
    std::map<std::string, std::vector<std::string>> keys_by_cause;
    std::vector<std::string> own_and_quiet;
    for (const Reaction& reaction : survey.reactions) {
        const auto entry = verdict.tables.find(reaction.table);
        const bool acts = entry == verdict.tables.end() || entry->second.quiet.lets_act(reaction);
        if (!acts && copies.sees_source() && copies.original_of(reaction) == nullptr)
            own_and_quiet.push_back(title_of(reaction));
        if (!reaction.is_foreign_key() || !copies.is_filled(reaction.table)) continue;
        const std::string cause = reaction.kind == Reaction::Kind::KeyToParent
                                      ? why_rows_are_missing(copies, reaction.other, acts)
                                      : why_rows_stay(copies, reaction.other, acts);
        if (!cause.empty()) keys_by_cause[cause].push_back(title_of(reaction));
    }
    for (const auto& [cause, keys] : keys_by_cause) {
        warn(fmt::format("{}, which can break {}", cause, join(keys, " and ")),
             "see that a parent and its children are kept or left out together, or drop the key");
    }
    if (!own_and_quiet.empty() && (target.triggers == Triggers::Skip || survey.is_always_quiet)) {
        warn(fmt::format("only the target has {}, which will not act", join(own_and_quiet, " and ")),
             survey.is_always_quiet ? "to keep it, take the replica role out of the URL and the user's settings"
                                    : "to keep it, remove `triggers: skip`");
    }
}

}  // namespace rh
