#include "audit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "exits/publisher.hpp"
#include "violation.hpp"

namespace sim {
namespace {

std::string first_of_only(const Rows& rows, const Rows& others) {
    Rows only;
    std::set_difference(rows.begin(), rows.end(), others.begin(), others.end(), std::back_inserter(only));
    if (only.empty()) return "nothing";
    std::string text;
    for (const auto& [column, value] : only.front())
        text += fmt::format("{}{}={}", text.empty() ? "{" : ", ", column, value);
    return text + "}";
}

void require_all(const std::vector<std::string>& due, const std::set<std::string>& found, const std::string& what) {
    for (const std::string& call : due) {
        if (!found.contains(call)) throw Violation(fmt::format("the {} by `{}` is lost", what, call));
    }
}

void require_committable(const std::set<std::string>& found, const Model& model, const std::string& what) {
    for (const std::string& call : found) {
        if (!model.could_commit(call)) throw Violation(fmt::format("the {} by `{}` outlived its failure", what, call));
    }
}

}  // namespace

std::optional<std::string> difference(Tables found, Tables expected) {
    for (const auto& table : expected) found[table.first];
    for (auto& [name, rows] : found) {
        Rows& due = expected[name];
        std::sort(rows.begin(), rows.end());
        std::sort(due.begin(), due.end());
        if (rows == due) continue;
        return fmt::format("{} differs from the model: it has {} and lacks {}", name, first_of_only(rows, due),
                           first_of_only(due, rows));
    }
    return std::nullopt;
}

bool audit(const Scenario& scenario, Site& site, Model& model, std::size_t arrived) {
    std::vector<Tables> found;
    std::vector<std::size_t> bookmarks;
    for (const rh::TargetConfig& target : site.pipeline().targets) {
        auto [tables, bookmark] = site.read(target);
        if (bookmark < site.acknowledged) {
            throw Violation(fmt::format("the source has let go of {} changes, and {} has taken {}", site.acknowledged,
                                        target.name, bookmark));
        }
        found.push_back(std::move(tables));
        bookmarks.push_back(bookmark);
    }
    const bool would_stop = model.advance(bookmarks, arrived);
    for (std::size_t index = 0; index < found.size(); ++index) {
        if (const auto text = difference(std::move(found[index]), model.tables(index)))
            throw Violation(fmt::format("in d{} at the bookmark {}, {}", index, bookmarks[index], *text));
    }
    audit_side_effects(scenario, site, model);
    return would_stop;
}

void audit_side_effects(const Scenario& scenario, Site& site, const Model& model) {
    bool follows_caller = true;
    for (std::size_t level = 0; level < site.config().maps.size(); ++level) {
        Tables tables = site.read(site.config().maps[level].targets.front()).first;
        const std::string what = fmt::format("call of m{}", level);
        std::set<std::string> calls;
        for (const Image& row : tables["calls"]) {
            if (!calls.insert(row.at("call")).second && !model.may_repeat(row.at("call")))
                throw Violation(fmt::format("the {} by `{}` is doubled", what, row.at("call")));
        }
        for (std::size_t index = 0; index < scenario.targets.size(); ++index)
            require_all(model.target(index).calls, calls, what);
        follows_caller =
            follows_caller && scenario.nested[level].scope == "map" && !scenario.nested[level].commits_on_failure;
        if (follows_caller) require_committable(calls, model, what);
    }
    const std::vector<std::string> lines = site.puts();
    const std::set<std::string> puts(lines.begin(), lines.end());
    for (std::size_t index = 0; index < scenario.targets.size(); ++index)
        require_all(model.target(index).puts, puts, "put");
    require_committable(puts, model, "put");
}

std::size_t PublishingAudit::run(const Scenario& scenario, Site& site, const Model& model) {
    std::size_t count = 0;
    for (std::size_t index = 0; index < scenario.targets.size(); ++index)
        count += compare(fmt::format("d{}", index), model.target(index).published);
    for (std::size_t level = 0; scenario.maps_publish && level < site.config().maps.size(); ++level) {
        Tables tables = site.read(site.config().maps[level].targets.front()).first;
        std::vector<std::string> calls;
        for (const Image& row : tables["calls"]) calls.push_back(row.at("call"));
        count += compare(fmt::format("m{}", level), std::move(calls));
    }
    may_lose_ = false;
    return count;
}

std::size_t PublishingAudit::compare(const std::string& target, std::vector<std::string> committed) {
    const auto without = [](std::vector<std::string> all, std::vector<std::string> some) {
        std::sort(all.begin(), all.end());
        std::sort(some.begin(), some.end());
        std::vector<std::string> rest;
        std::set_difference(all.begin(), all.end(), some.begin(), some.end(), std::back_inserter(rest));
        return rest;
    };
    const std::vector<std::string> due = without(committed, audited_[target]);
    audited_[target] = std::move(committed);
    const Published told = std::exchange(published()[target], {});
    for (const std::vector<std::string>* found : {&told.gathered, &told.messages}) {
        const char* const way = found == &told.gathered ? "on_commit" : "a message";
        if (const auto extra = without(*found, due); !extra.empty())
            throw Violation(fmt::format("{} has published `{}`, which {} did not commit", way, extra.front(), target));
        if (const auto lost = without(due, *found); !lost.empty() && !may_lose_)
            throw Violation(fmt::format("{} has not published `{}`, which {} committed", way, lost.front(), target));
    }
    return told.gathered.size();
}

}  // namespace sim
