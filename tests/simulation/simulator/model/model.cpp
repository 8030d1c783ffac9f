#include "model/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "violation.hpp"

namespace sim {

/// One reading of the source, as if no fault came.
struct Model::Pass {
    std::vector<Expected> targets;
    std::vector<bool> is_stopped;
};

bool Model::advance(const std::vector<std::size_t>& bookmarks, std::size_t arrived) {
    Pass pass{targets_, std::vector<bool>(targets_.size())};
    for (std::size_t first = 0, end = 1; end <= arrived; ++end) {
        if (!scenario_.ends_transaction(end - 1)) continue;
        take_transaction(pass, std::exchange(first, end), end);
        for (std::size_t index = 0; index < targets_.size(); ++index) {
            if (pass.is_stopped[index] || targets_[index].bookmark >= end || bookmarks[index] != end) continue;
            targets_[index] = pass.targets[index];
            targets_[index].bookmark = end;
        }
    }
    for (std::size_t index = 0; index < targets_.size(); ++index) {
        note_committable(pass.targets[index]);
        if (targets_[index].bookmark == bookmarks[index]) continue;
        throw Violation(fmt::format("the bookmark of d{} went from {} to {}: back, into a transaction or past a stop",
                                    index, targets_[index].bookmark, bookmarks[index]));
    }
    return std::count(pass.is_stopped.begin(), pass.is_stopped.end(), true) > 0;
}

void Model::take_transaction(Pass& pass, std::size_t first, std::size_t end) const {
    std::vector<Step> steps;
    std::set<std::size_t> ahead;
    for (std::size_t record = first; record < end; ++record) {
        if (scenario_.records[record].is_resent && scenario_.drops_resent) continue;
        for (std::size_t entry = 0; entry < scenario_.entries.size(); ++entry) {
            const Entry& own = scenario_.entries[entry];
            if (own.source != scenario_.records[record].table) continue;
            if (pass.targets[own.into].bookmark >= end) {
                ahead.insert(own.into);
            } else if (!pass.is_stopped[own.into]) {
                steps.push_back({record, entry});
            }
        }
    }
    const bool is_whole = scenario_.whole_transactions && !steps.empty();
    const std::vector<Expected> before = is_whole ? pass.targets : std::vector<Expected>();
    const auto set_all_aside = [&](std::optional<Policy> policy) {
        pass.targets = before;
        for (const Step part : steps) {
            Expected& target = pass.targets[scenario_.entries[part.entry].into];
            set_aside(target, part, policy, end);
            target.verdicts[end] = policy;
        }
    };
    for (const std::size_t index : ahead) {
        if (is_whole && before[index].verdicts.contains(end)) return set_all_aside(before[index].verdicts.at(end));
    }
    for (const Step step : steps) {
        const Entry& entry = scenario_.entries[step.entry];
        if (pass.is_stopped[entry.into]) continue;
        Expected& target = pass.targets[entry.into];
        const bool waits = is_blocked(target, step, target.errors.size());
        std::optional<Policy> policy = waits ? std::nullopt : attempt(target, step);
        if (!waits && !policy) continue;
        if (policy && is_whole && !ahead.empty()) policy = Policy::Stop;
        if (policy && holds_.contains({scenario_.records[step.record].position, entry.target})) policy = Policy::Hold;

        if (policy == Policy::Stop) {
            for (std::size_t index = 0; index < targets_.size(); ++index) {
                // After a fault in a later target such a card goes on alone, and meets no stop but its own.
                const bool can_go_on =
                    !is_whole && scenario_.targets[index].scope == "card" && index + 1 < targets_.size();
                if (index == entry.into || !can_go_on) pass.is_stopped[index] = true;
            }
        } else if (is_whole) {
            return set_all_aside(policy);
        } else {
            set_aside(target, step, policy, 0);
        }
    }
}

/// With no policy the change waits.
void Model::set_aside(Expected& target, Step step, std::optional<Policy> policy, std::size_t unit) const {
    ++target.set_aside;
    if (policy != Policy::Skip) target.errors.push_back({step, policy ? "held" : "waiting", unit});
}

std::optional<Policy> Model::attempt(Expected& target, Step step) const {
    const Record& record = scenario_.records[step.record];
    const Entry& entry = scenario_.entries[step.entry];
    if (record.is_unreadable) return entry.policy;

    const ExitPlan exit = entry.exit.value_or(ExitPlan{});
    const std::string& order = record.order;
    const bool fails = !scenario_.is_mended && (order.starts_with("fail") || order == "throw" || order == "crash");
    const Policy exit_policy = exit.policy.value_or(entry.policy);
    if (exit.before && fails && order != "fail_after") return exit_policy;

    const bool is_skipped = exit.before && order == "skip";
    const bool is_handled = (exit.before && order == "handled") || (entry.suppresses_deletes && record.op == 'd');
    Rows& rows = target.tables[entry.target];
    const std::size_t rows_before = rows.size();
    Rows doomed = exit.after && fails ? rows : Rows();
    Written written;
    if (!is_skipped && !is_handled)
        written = write(entry, record, step.record + 1, exit.after && fails ? doomed : rows);
    if (written.is_refused) return entry.policy;
    const bool calls_after = exit.after && !is_skipped && written.winner != "target";
    if (calls_after && fails) return exit_policy;

    if (!written.winner.empty()) target.tables["rowhook_conflicts"].push_back({{"winner", written.winner}});
    if (exit.before) use_services(target, step, "before", rows_before);
    if (calls_after) use_services(target, step, "after", rows.size());
    const bool reaches_after = !is_skipped && written.winner != "target";
    if (entry.publishes == Entry::Publishes::Before || (entry.publishes == Entry::Publishes::After && reaches_after))
        target.published.push_back(fmt::format("{} {}", step.entry, step.record + 1));
    if (!is_skipped && !is_handled && written.winner != "target") ++target.applied;
    return std::nullopt;
}

void Model::use_services(Expected& target, Step step, const char* point, std::size_t rows) const {
    const ExitPlan& exit = *scenario_.entries[step.entry].exit;
    const std::string call = fmt::format("{} {} {}", step.entry, step.record + 1, point);
    if (exit.emits) target.tables["emitted"].push_back({{"call", call}});
    if (exit.counts_rows) target.tables["counted"].push_back({{"call", call}, {"n", std::to_string(rows)}});
    if (exit.puts) target.puts.push_back(call);
    if (exit.runs_map) target.calls.push_back(call);
}

bool Model::collide(Step a, Step b) const {
    if (a.entry != b.entry) return false;
    const Record& one = scenario_.records[a.record];
    const Record& other = scenario_.records[b.record];
    for (const Image* own : {&one.before, &one.after}) {
        for (const Image* theirs : {&other.before, &other.after}) {
            if (!own->empty() && !theirs->empty() && own->at("id") == theirs->at("id")) return true;
        }
    }
    return one.op == 't' || other.op == 't';
}

/// By one of the first `errors` rows of the error table.
bool Model::is_blocked(const Expected& target, Step step, std::size_t errors) const {
    return std::any_of(target.errors.begin(), target.errors.begin() + static_cast<std::ptrdiff_t>(errors),
                       [&](const Expected::Error& error) { return error.is_open() && collide(error.step, step); });
}

/// Gives `settle` the range of each unit in turn, and whether an earlier row blocks it.
void Model::walk_errors(std::size_t index, const std::function<void(std::size_t, std::size_t, bool)>& settle) const {
    const std::vector<Expected::Error>& errors = targets_[index].errors;
    for (std::size_t first = 0, end = 0; first < errors.size(); first = end) {
        bool blocked = false;
        do {
            blocked = blocked || (errors[end].is_open() && is_blocked(targets_[index], errors[end].step, first));
        } while (++end < errors.size() && errors[end].unit != 0 && errors[end].unit == errors[first].unit);
        settle(first, end, blocked);
    }
}

void Model::edit(bool replays, const Choice& is_chosen, const std::vector<bool>& has_committed) {
    std::vector<Expected> before = targets_;
    if (replays) replay(is_chosen);
    for (std::size_t index = 0; index < targets_.size(); ++index) {
        if (!replays) discard(index, is_chosen);
        note_committable(targets_[index]);
        if (!has_committed[index]) targets_[index] = std::move(before[index]);
    }
}

void Model::replay(const Choice& is_chosen) {
    struct Row {
        std::size_t target;
        std::size_t index;
        std::size_t first;  ///< Of its unit's open rows in that target.
    };
    // A transaction that was held whole is one unit in all targets.
    std::map<std::tuple<std::size_t, std::size_t, std::size_t>, std::vector<Row>> units;
    for (std::size_t target = 0; target < targets_.size(); ++target) {
        for (std::size_t index = 0; index < targets_[target].errors.size(); ++index) {
            const Expected::Error& error = targets_[target].errors[index];
            if (!error.is_open()) continue;
            std::vector<Row>& rows = units[{error.unit, error.unit != 0 ? 0 : target, error.unit != 0 ? 0 : index}];
            rows.push_back({target, index, !rows.empty() && rows.back().target == target ? rows.back().first : index});
        }
    }
    const auto error_of = [&](const Row& row) -> Expected::Error& { return targets_[row.target].errors[row.index]; };
    for (const auto& unit : units) {
        const std::vector<Row>& rows = unit.second;
        bool blocked = false;
        bool is_due = false;
        for (const Row& row : rows) {
            const Expected::Error& error = error_of(row);
            blocked = blocked || is_blocked(targets_[row.target], error.step, row.first);
            is_due = is_due || is_chosen(scenario_.records[error.step.record]) ||
                     (row.index == row.first && error.state == "waiting");
        }
        if (blocked || !is_due) continue;
        // One change that fails leaves nothing behind, but several need a trial.
        std::vector<Expected> trial = rows.size() > 1 ? targets_ : std::vector<Expected>();
        const auto all_succeed = [&](std::vector<Expected>& in) {
            return std::none_of(rows.begin(), rows.end(),
                                [&](const Row& row) { return attempt(in[row.target], error_of(row).step); });
        };
        const bool succeeds = (rows.size() == 1 || all_succeed(trial)) && all_succeed(targets_);
        for (const Row& row : rows) error_of(row).state = succeeds ? "replayed" : "held";
    }
}

void Model::discard(std::size_t index, const Choice& is_chosen) {
    walk_errors(index, [&](std::size_t first, std::size_t end, bool blocked) {
        for (std::size_t row = first; row < end; ++row) {
            Expected::Error& error = targets_[index].errors[row];
            if (error.is_open() && is_chosen(scenario_.records[error.step.record])) error.state = "discarded";
            if (error.state == "waiting" && !blocked) error.state = "held";
        }
    });
}

void Model::let_hold(const std::string& position, const std::string& target_table) {
    holds_.emplace(position, target_table);
}

Tables Model::tables(std::size_t target) const {
    Tables tables = targets_[target].tables;
    Rows& errors = tables["rowhook_errors"];
    for (const Expected::Error& error : targets_[target].errors) {
        errors.push_back({{"id", std::to_string(errors.size())},
                          {"position", scenario_.records[error.step.record].position},
                          {"target_table", scenario_.entries[error.step.entry].target},
                          {"state", error.state}});
    }
    return tables;
}

void Model::note_committable(const Expected& target) {
    committable_.insert(target.calls.begin(), target.calls.end());
    committable_.insert(target.puts.begin(), target.puts.end());
}

}  // namespace sim
