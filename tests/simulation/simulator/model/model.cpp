#include "model/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "violation.hpp"

namespace sim {

namespace {

bool difference_shows(Expected one, Expected other) {
    for (Tables* tables : {&one.tables, &other.tables}) {
        std::erase_if(*tables, [](const auto& table) { return table.second.empty(); });
        for (auto& table : *tables) std::ranges::sort(table.second);
    }
    return one.tables != other.tables || one.errors.size() != other.errors.size();
}

}  // namespace

/// One reading of the source, as if no fault came.
struct Model::Pass {
    std::vector<Expected> targets;
    std::vector<bool> is_stopped;
};

/// What an exit finds in its entry's table.
struct Model::View {
    std::size_t rows = 0;
    std::string looked_up = "-1";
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
    const auto add = [&](std::size_t record, Step::Mark mark) {
        for (std::size_t entry = 0; entry < scenario_.entries.size(); ++entry) {
            const Entry& own = scenario_.entries[entry];
            if (own.source != scenario_.records[record].table) continue;
            if (pass.targets[own.into].bookmark >= end) {
                ahead.insert(own.into);
            } else if (!pass.is_stopped[own.into]) {
                steps.push_back({record, entry, mark});
            }
        }
    };
    for (std::size_t record = first; record < end; ++record) {
        if (scenario_.records[record].is_resent && scenario_.drops_resent) continue;
        if (scenario_.records[record].begins_snapshot) add(record, Step::Mark::Begin);
        add(record, Step::Mark::None);
        if (scenario_.records[record].ends_snapshot) add(record, Step::Mark::End);
    }
    if (!steps.empty()) take_steps(pass, steps, 2 * end, ahead);
}

/// The steps of one source transaction, which the targets that are `ahead` have taken already. Units rise in the order
/// of the error tables: those of the stream are even, and that of a load is odd.
void Model::take_steps(Pass& pass, const std::vector<Step>& steps, std::size_t unit,
                       const std::set<std::size_t>& ahead) const {
    const std::vector<Expected> before = scenario_.whole_transactions ? pass.targets : std::vector<Expected>();
    const auto into = [&](Step step) { return scenario_.entries[step.entry].into; };
    const auto set_all_aside = [&](std::optional<Policy> policy) {
        pass.targets = before;
        for (const Step part : steps) {
            set_aside(pass.targets[into(part)], part, policy, unit);
            pass.targets[into(part)].verdicts[unit] = policy;
        }
    };
    const auto decide = [&](Policy policy, Step step) {
        return unless_held(scenario_.whole_transactions && !ahead.empty() ? Policy::Stop : policy, step);
    };
    for (const std::size_t index : ahead) {
        if (scenario_.whole_transactions && before[index].verdicts.contains(unit))
            return set_all_aside(before[index].verdicts.at(unit));
    }
    for (const Step step : steps) {
        if (pass.is_stopped[into(step)]) continue;
        Expected& target = pass.targets[into(step)];
        const bool waits = must_wait(target, step);
        std::optional<Policy> policy = waits ? std::nullopt : attempt(target, step);
        if (!waits && !policy) continue;
        if (policy) policy = decide(*policy, step);

        if (policy == Policy::Stop) {
            stop(pass, into(step));
        } else if (scenario_.whole_transactions) {
            return set_all_aside(policy);
        } else {
            set_aside(target, step, policy, 0);
        }
    }
    if (pass.is_stopped[into(steps.front())]) return;
    const auto refused = end_transaction([&](Step step) -> Expected& { return pass.targets[into(step)]; }, steps);
    if (!refused) return;
    const Policy policy = decide(scenario_.entries[refused->entry].policy, *refused);
    if (policy == Policy::Stop) return stop(pass, into(*refused));
    set_all_aside(policy);
}

void Model::stop(Pass& pass, std::size_t target) const {
    for (std::size_t index = 0; index < targets_.size(); ++index) {
        // After a fault in a later target such a card goes on alone, and meets no stop but its own.
        const bool can_go_on =
            !scenario_.whole_transactions && scenario_.targets[index].scope == "card" && index + 1 < targets_.size();
        if (index == target || !can_go_on) pass.is_stopped[index] = true;
    }
}

std::optional<Step> Model::end_transaction(const std::function<Expected&(Step)>& target_of,
                                           const std::vector<Step>& steps) const {
    if (!scenario_.exits_see_transactions) return std::nullopt;
    std::set<std::size_t> ended;
    for (const Step first : steps) {
        if (scenario_.entries[first.entry].publishes == Entry::Publishes::Nothing || !ended.insert(first.entry).second)
            continue;
        Expected& target = target_of(first);
        const std::vector<Step> heard = std::exchange(target.heard[first.entry], {});
        const auto refuses = [&](Step step) { return scenario_.records[step.record].order == "refuse"; };
        if (!scenario_.is_mended && std::ranges::any_of(heard, refuses)) return first;
        target.tables["judged"].push_back({{"call", fmt::format("{} of {}", name_of(first), heard.size())}});
    }
    return std::nullopt;
}

Policy Model::unless_held(Policy policy, Step step) const {
    const bool is_held =
        holds_.contains({scenario_.records[step.record].position, scenario_.entries[step.entry].target});
    return is_held ? Policy::Hold : policy;
}

/// With no policy the change waits.
void Model::set_aside(Expected& target, Step step, std::optional<Policy> policy, std::size_t unit) const {
    ++target.set_aside;
    if (scenario_.exits_hear_of_set_aside && scenario_.entries[step.entry].publishes != Entry::Publishes::Nothing) {
        const char* const fate = !policy ? " waiting" : policy == Policy::Skip ? " skipped" : " held";
        target.tables["set_aside"].push_back({{"call", name_of(step) + fate}});
    }
    if (policy != Policy::Skip) target.errors.push_back({step, policy ? "held" : "waiting", unit});
}

std::optional<Policy> Model::attempt(Expected& target, Step step) const {
    const Record& record = scenario_.records[step.record];
    const Entry& entry = scenario_.entries[step.entry];
    const ExitPlan exit = entry.exit.value_or(ExitPlan{});
    if (step.mark != Step::Mark::None) {
        const bool begins = step.mark == Step::Mark::Begin;
        if (begins ? exit.before : exit.after) use_services(target, step, begins ? "begin" : "end", view(target, step));
        return std::nullopt;
    }
    if (record.is_unreadable) return entry.policy;

    const std::string& order = record.order;
    const bool fails = !scenario_.is_mended && (order.starts_with("fail") || order == "throw" || order == "crash");
    const Policy exit_policy = exit.policy.value_or(entry.policy);
    if (exit.before && fails && order != "fail_after") return exit_policy;

    const bool is_skipped = exit.before && order == "skip";
    const bool is_handled = (exit.before && order == "handled") || (entry.suppresses_deletes && record.op == 'd');
    Rows& rows = target.tables[entry.target];
    const View before = view(target, step);
    Rows doomed = exit.after && fails ? rows : Rows();
    Written written;
    if (!is_skipped && !is_handled) written = write(entry, record, exit.after && fails ? doomed : rows);
    if (written.is_refused) return entry.policy;
    const bool calls_after = exit.after && !is_skipped && written.winner != "target";
    if (calls_after && fails) return exit_policy;

    if (!written.winner.empty()) target.tables["rowhook_conflicts"].push_back({{"winner", written.winner}});
    if (exit.before) use_services(target, step, "before", before);
    if (calls_after) use_services(target, step, "after", view(target, step));
    const bool reaches_after = !is_skipped && written.winner != "target";
    if (entry.publishes == Entry::Publishes::Before || (entry.publishes == Entry::Publishes::After && reaches_after))
        publish(target, step);
    if (!is_skipped && !is_handled && written.winner != "target") ++target.applied;
    return std::nullopt;
}

void Model::publish(Expected& target, Step step) const {
    target.published.push_back(name_of(step));
    if (scenario_.exits_tally) target.tables["tallied"].push_back({{"call", name_of(step)}});
    if (scenario_.exits_see_transactions) target.heard[step.entry].push_back(step);
}

Model::View Model::view(Expected& target, Step step) const {
    const Entry& entry = scenario_.entries[step.entry];
    const Rows& rows = target.tables[entry.target];
    View seen{rows.size()};
    if (!entry.exit || !entry.exit->looks_up) return seen;
    const std::string id = std::to_string(scenario_.records[step.record].sequence % 4 + 1);
    for (const Image& row : rows) {
        if (row.at("id") == id) seen.looked_up = row.contains(entry.column("n")) ? row.at(entry.column("n")) : "0";
    }
    return seen;
}

void Model::use_services(Expected& target, Step step, const char* point, const View& seen) const {
    const ExitPlan& exit = *scenario_.entries[step.entry].exit;
    const std::string call = name_of(step) + " " + point;
    const auto note = [&](const char* what, const std::string& value) {
        target.tables["counted"].push_back({{"call", call + what}, {"n", value}});
    };
    if (exit.emits) target.tables["emitted"].push_back({{"call", call}});
    if (exit.counts_rows) note("", std::to_string(seen.rows));
    if (exit.executes) note(" executed", std::to_string(seen.rows));
    if (exit.adds || exit.reads_totals) {
        Rows& totals = target.tables["totals"];
        const std::string bucket = std::to_string(scenario_.records[step.record].sequence % 3);
        auto total = std::ranges::find_if(totals, [&](const Image& row) { return row.at("bucket") == bucket; });
        if (exit.adds && total == totals.end()) total = totals.insert(total, {{"bucket", bucket}, {"calls", "0"}});
        if (exit.adds) total->at("calls") = std::to_string(std::stol(total->at("calls")) + 1);
        if (exit.reads_totals) note(" total", total == totals.end() ? "-1" : total->at("calls"));
    }
    if (exit.looks_up) note(" row", seen.looked_up);
    if (exit.puts) target.puts.push_back(call);
    if (exit.runs_map) target.calls.push_back(call);
}

std::string Model::name_of(Step step) const {
    const Record& record = scenario_.records[step.record];
    return fmt::format("{} {}{}", step.entry, record.delivery == Record::Delivery::Load ? "load " : "",
                       record.sequence);
}

bool Model::is_about_table(Step step) const {
    return step.mark != Step::Mark::None || scenario_.records[step.record].op == 't';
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
    return is_about_table(a) || is_about_table(b);
}

/// By one of the first `errors` rows of the error table.
bool Model::is_blocked(const Expected& target, Step step, std::size_t errors) const {
    return std::any_of(target.errors.begin(), target.errors.begin() + static_cast<std::ptrdiff_t>(errors),
                       [&](const Expected::Error& error) { return error.is_open() && collide(error.step, step); });
}

/// A begin or an end passes held rows, unless the whole table is held.
bool Model::must_wait(const Expected& target, Step step) const {
    if (step.mark == Step::Mark::None) return is_blocked(target, step, target.errors.size());
    return std::ranges::any_of(target.errors, [&](const Expected::Error& error) {
        return error.is_open() && error.step.entry == step.entry && is_about_table(error.step);
    });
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

Model::LoadEnd Model::load(bool has_committed) {
    may_have_loaded_again_ = may_have_loaded_;
    const std::vector<std::size_t>& entries = scenario_.load->entries;
    const std::size_t into = scenario_.entries[entries.front()].into;
    for (const Expected::Error& error : targets_[into].errors) {
        if (error.is_open() && std::ranges::count(entries, error.step.entry) > 0) return LoadEnd::Refused;
    }
    std::vector<Step> steps;
    for (const std::size_t entry : entries) {
        std::vector<Step> own;
        for (std::size_t record = scenario_.stream_length(); record < scenario_.records.size(); ++record) {
            if (scenario_.records[record].table == scenario_.entries[entry].source) own.push_back({record, entry});
        }
        // All clears come first, and that of the last table before the others.
        const Step clear = own.front();
        steps.insert(steps.begin(), {{clear.record, entry, Step::Mark::Begin}, clear});
        steps.insert(steps.end(), own.begin() + 1, own.end());
        steps.push_back({clear.record, entry, Step::Mark::End});
    }
    Pass pass{targets_, std::vector<bool>(targets_.size())};
    take_steps(pass, steps, 2 * targets_[into].bookmark + 1, {});
    note_committable(pass.targets[into]);
    if (pass.is_stopped[into]) return LoadEnd::Stopped;
    may_have_loaded_ = may_have_loaded_ || has_committed || !difference_shows(pass.targets[into], targets_[into]);
    if (has_committed) targets_[into] = std::move(pass.targets[into]);
    return LoadEnd::Done;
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
        std::vector<Step> steps;
        steps.reserve(rows.size());
        for (const Row& row : rows) steps.push_back(error_of(row).step);
        const auto all_succeed = [&](std::vector<Expected>& in) {
            const auto target_of = [&](Step step) -> Expected& { return in[scenario_.entries[step.entry].into]; };
            return std::ranges::none_of(steps, [&](Step step) { return attempt(target_of(step), step).has_value(); }) &&
                   !end_transaction(target_of, steps);
        };
        // One change that fails leaves nothing behind, but a transaction needs a trial.
        const bool needs_trial = rows.size() > 1 || scenario_.exits_see_transactions;
        std::vector<Expected> trial = needs_trial ? targets_ : std::vector<Expected>();
        const bool succeeds = (!needs_trial || all_succeed(trial)) && all_succeed(targets_);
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
