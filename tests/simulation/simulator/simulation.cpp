#include "simulation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apply/subscription.hpp"
#include "audit.hpp"
#include "support/log.hpp"
#include "violation.hpp"

namespace sim {
namespace {

using Action = rh::ErrorEdit::Action;

struct Totals {
    std::size_t applied = 0;
    std::size_t set_aside = 0;
};

/// Plays the source and the operator: input arrives, runs are started until it is all in, and held changes are dealt
/// with. Whenever the runtime has lost its connections or has ended, the targets must be as the model says.
class Simulation {
public:
    Simulation(std::uint64_t seed, const std::string& folder, Flaw flaw, Tally& tally)
        : dice_(seed),
          scenario_(dice_.fork()),
          site_(scenario_, folder, flaw),
          model_(scenario_),
          tally_(tally),
          faulty_commands_(dice_.between(2, 6)) {}

    void play() {
        count_scenario();
        for (std::size_t delivery = 0; delivery < scenario_.deliveries.size(); ++delivery) {
            deliver(delivery);
            const bool is_last = arrived_ == scenario_.stream_length();
            while (!run() && (is_last || dice_.percent(70))) intervene(15);
            if (scenario_.load && scenario_.load->after_delivery == delivery) {
                while (!load()) {
                }
            }
            intervene(30);
        }
        insist(!scenario_.deletes_files || !site_.has_input(), "a file that has been applied is still in the spool");
        if (!has_open_errors()) return;
        mend();
        while (!edit_errors(Action::Replay, 1)) {
        }
    }

private:
    void count_scenario() {
        tally_.add(Tally::seed);
        if (scenario_.is_on_sqlite) tally_.add(Tally::seed_on_sqlite);
        const std::optional<ExitPlan>& exit = scenario_.entries.front().exit;
        if (exit && exit->is_isolated) tally_.add(Tally::seed_isolated);
        if (exit && exit->is_classic) tally_.add(Tally::seed_classic);
        if (exit && exit->looks_ahead) tally_.add(Tally::seed_looking_ahead);
        for (const Record& record : scenario_.records) {
            if (record.begins_snapshot) tally_.add(Tally::snapshot);
            tally_.add(record.is_resent ? Tally::resent_change : Tally::change);
            if (record.order.starts_with("fail") || record.order == "throw" || record.order == "crash")
                tally_.add(Tally::failing_order);
        }
    }

    void deliver(std::size_t delivery) {
        std::string text;
        for (; arrived_ < scenario_.deliveries[delivery]; ++arrived_) text += line_of(scenario_.records[arrived_]);
        std::size_t cut = dice_.between(1, text.size() - 2);
        if (scenario_.source != Scenario::Source::Spool && dice_.percent(15)) {
            while (text[cut - 1] == '\n' || text[cut] == '\n') --cut;
            site_.append(scenario_.file_of(delivery), text.substr(0, cut));
            text.erase(0, cut);
            tally_.add(Tally::cut_input);
            run(true);
        }
        site_.append(scenario_.file_of(delivery), text);
    }

    Faults next_faults(const std::string& command) {
        constexpr std::size_t most_commands = 200;
        insist(++commands_ < most_commands, "the commands make no progress");
        tally_.add(Tally::command);
        rh::log::info(fmt::format("command {}: {}, with {} records in the source", commands_, command, arrived_));
        const bool is_faulty = faulty_commands_ > 0 && dice_.percent(80);
        faulty_commands_ -= is_faulty ? 1 : 0;
        const std::size_t budget = is_faulty ? dice_.pick<std::size_t>({1, 1, 2, 3}) : 0;
        return {dice_.fork(), budget, tally_};
    }

    static rh::RunOptions options(const Faults& faults) {
        rh::RunOptions options;
        options.stop = &faults.stop_request();
        return options;
    }

    /// True where it has come to the end of the input.
    bool run(bool is_cut = false) {
        Faults faults = next_faults(is_cut ? "run on input that is cut" : "run");
        Totals before = totals();
        bool is_first = true;
        const auto on_connect = [&] {
            if (!std::exchange(is_first, false)) audit(scenario_, site_, model_, arrived_);
        };
        FaultyDrivers drivers(site_, faults, on_connect, [&] { before.applied += edit_errors_beside_run(faults); });
        rh::RunOptions following = options(faults);
        following.follow = scenario_.falls_idle;
        following.on_read = [&](const rh::Batch* batch) {
            if (batch != nullptr && scenario_.falls_idle) audit_pause(drivers.pauses().take_read());
        };
        rh::Subscription subscription(site_.config(), site_.pipeline(), drivers, following);
        const rh::Outcome outcome = subscription.stream();
        if (outcome.failure) rh::log::error(rh::describe(*outcome.failure));
        const bool would_stop = audit(scenario_, site_, model_, arrived_);
        audit_publishing(faults);

        // To a daemon a request to stop is no failure.
        const bool has_ended = !outcome.failure && !(scenario_.falls_idle && faults.stop_request());
        if (!faults.has_crashed() && (!faults.has_lost_reply() || (has_ended && all_are_servers()))) {
            const rh::Counts counts = subscription.report().own.total();
            insist(before.applied + counts.applied == totals().applied &&
                       before.set_aside + counts.failed + counts.held + counts.waiting == totals().set_aside,
                   "the summary does not count what was committed");
        }
        if (has_ended) {
            for (std::size_t index = 0; index < scenario_.targets.size(); ++index)
                insist(model_.target(index).bookmark == arrived_, "a run ended well before the end of its input");
            return true;
        }
        if (!outcome.failure) return false;
        if (outcome.failure->fault == rh::Fault::Row) {
            insist(would_stop, "a change stopped the run that should not have");
            if (!faults.has_crashed()) get_past_stop();
        } else if (!faults.any_struck() && !(is_cut && outcome.failure->code == rh::code::parse)) {
            throw Violation("a run failed for no reason: " + outcome.failure->cause);
        }
        return false;
    }

    /// While the source is idle after a transaction, the targets must not keep any of what it has given uncommitted.
    void audit_pause(std::uint64_t idle_at) {
        const auto commits_each_burst = [](const TargetPlan& target) { return target.scope == "burst"; };
        if (idle_at == 0 || !std::ranges::all_of(scenario_.targets, commits_each_burst)) return;
        tally_.add(Tally::pause);
        for (const rh::TargetConfig& target : site_.pipeline().targets)
            insist(site_.read(target).second >= idle_at, "the source is idle, and a burst has not committed");
    }

    /// True where another try would end in the same way.
    bool load() {
        Faults faults = next_faults("refresh");
        const std::vector<std::size_t>& entries = scenario_.load->entries;
        const std::size_t into = scenario_.entries[entries.front()].into;

        // Each connection has loaded the tables wholly or not at all.
        const auto follow = [&](bool has_ended) {
            const bool has_committed =
                has_ended || difference(site_.read(site_.pipeline().targets[into]).first, model_.tables(into));
            const Model::LoadEnd end = model_.load(has_committed);
            audit(scenario_, site_, model_, arrived_);
            return end;
        };
        bool is_first = true;
        FaultyDrivers drivers(site_, faults, [&] {
            if (!std::exchange(is_first, false)) follow(false);
        });
        const auto is_chosen = [&](const rh::TableRule& rule, const rh::Table& /*table*/) {
            return std::ranges::count(entries, static_cast<std::size_t>(&rule - site_.pipeline().tables.data())) > 0;
        };
        const rh::Outcome outcome = rh::Subscription(site_.config(), site_.pipeline(), drivers, options(faults))
                                        .refresh({.is_chosen = is_chosen, .timestamp = 1});
        if (outcome.failure) rh::log::error(rh::describe(*outcome.failure));
        const Model::LoadEnd end = follow(!outcome.failure);
        audit_publishing(faults);

        const bool should_end_well = end == Model::LoadEnd::Done;
        insist(should_end_well || outcome.failure, "a refresh ended well that should have been refused or stopped");
        if (outcome.failure && should_end_well && !faults.any_struck())
            throw Violation("a refresh failed for no reason: " + outcome.failure->cause);
        tally_.add(!outcome.failure                 ? Tally::load
                   : end == Model::LoadEnd::Refused ? Tally::refused_load
                                                    : Tally::broken_load);
        return !outcome.failure || !should_end_well;
    }

    /// Returns how many changes it has applied.
    std::size_t edit_errors_beside_run(const Faults& of_run) {
        if (!dice_.percent(5)) return 0;
        audit(scenario_, site_, model_, arrived_);
        if (!has_open_errors()) return 0;
        tally_.add(Tally::edit_beside_run);
        // The edit's audit covers what the run has published so far.
        if (may_lose_messages(of_run)) publishing_.excuse_losses();
        const std::size_t before = totals().applied;
        const Action action = dice_.pick({Action::Replay, Action::Discard});
        edit_errors(action, dice_.between(1, 2));
        return totals().applied - before;
    }

    [[nodiscard]] Totals totals() const {
        Totals sums;
        for (std::size_t index = 0; index < scenario_.targets.size(); ++index) {
            sums.applied += model_.target(index).applied;
            sums.set_aside += model_.target(index).set_aside;
        }
        return sums;
    }

    /// Only a server can lose a reply, so only there is the summary put right after one.
    [[nodiscard]] bool all_are_servers() const {
        return !scenario_.is_on_sqlite && std::all_of(scenario_.targets.begin(), scenario_.targets.end(),
                                                      [](const TargetPlan& target) { return target.is_server; });
    }

    [[nodiscard]] bool may_lose_messages(const Faults& faults) const {
        const bool maps_are_servers = std::all_of(scenario_.nested.begin(), scenario_.nested.end(),
                                                  [](const TargetPlan& target) { return target.is_server; });
        return faults.has_crashed() ||
               (faults.has_lost_reply() && !(all_are_servers() && (maps_are_servers || !scenario_.maps_publish)));
    }

    /// An edit beside a run comes between two of its bursts, when that has told its exits of all that it has committed.
    void audit_publishing(const Faults& faults) {
        const bool may_lose = may_lose_messages(faults);
        if (may_lose) publishing_.excuse_losses();
        const std::size_t count = publishing_.run(scenario_, site_, model_);
        tally_.counts[Tally::published] += count;
        if (count > 0 && faults.has_lost_reply() && !may_lose) tally_.add(Tally::published_past_lost_reply);
    }

    void get_past_stop() {
        tally_.add(Tally::stopped_run);
        if (dice_.percent(40)) return hold_stopped();
        if (!scenario_.is_mended && dice_.percent(30)) return mend();
        const Policy lenient = dice_.pick({Policy::Skip, Policy::Hold, Policy::Hold});
        for (Entry& entry : scenario_.entries) {
            if (entry.policy == Policy::Stop) entry.policy = lenient;
            if (entry.exit && entry.exit->policy == Policy::Stop) entry.exit->policy = lenient;
        }
        reconfigure();
    }

    void hold_stopped() {
        const std::unique_ptr<rh::Target> target = site_.open(site_.pipeline().targets.front());
        target->begin();
        rh::state::StopTable stops(*target, site_.pipeline().name);
        for (rh::state::Stop stop : stops.load()) {
            if (std::exchange(stop.hold, true)) continue;
            rh::log::info("the operator lets the next run hold " + stop.position);
            stops.save(stop);
            model_.let_hold(stop.position, stop.target_table);
        }
        target->commit();
    }

    void mend() {
        if (!std::exchange(scenario_.is_mended, true)) reconfigure();
    }

    void reconfigure() {
        rh::log::info(scenario_.is_mended ? "the configuration is changed, with exits mended"
                                          : "the policy is changed");
        site_.configure();
    }

    [[nodiscard]] bool has_open_errors() const {
        for (std::size_t index = 0; index < scenario_.targets.size(); ++index) {
            for (const Expected::Error& error : model_.target(index).errors) {
                if (error.is_open()) return true;
            }
        }
        return false;
    }

    void intervene(double chance) {
        if (!dice_.percent(chance) || !has_open_errors()) return;
        if (dice_.percent(40)) mend();
        const Action action = dice_.pick({Action::Replay, Action::Replay, Action::Discard});
        edit_errors(action, dice_.between(1, 3));
    }

    /// Chooses every `stride`th change of the source. True where the command has come to its end.
    bool edit_errors(Action action, std::size_t stride) {
        const bool replays = action == Action::Replay;
        Faults faults = next_faults(fmt::format("{} one in {}", replays ? "replay" : "discard", stride));
        tally_.add(replays ? Tally::replay : Tally::discard);
        const Model::Choice is_chosen = [&](const Record& record) { return record.lsn % stride == 0; };
        std::set<std::string> positions;
        for (const Record& record : scenario_.records) {
            if (is_chosen(record)) positions.insert(record.position);
        }

        // Each connection has edited a target wholly or not at all.
        bool is_first = true;
        const auto follow = [&](bool has_ended) {
            std::vector<Tables> found;
            std::vector<bool> has_committed;
            for (std::size_t index = 0; index < scenario_.targets.size(); ++index) {
                found.push_back(site_.read(site_.pipeline().targets[index]).first);
                has_committed.push_back(has_ended || difference(found[index], model_.tables(index)));
            }
            model_.edit(replays, is_chosen, has_committed);
            for (std::size_t index = 0; index < scenario_.targets.size(); ++index) {
                if (const auto text = difference(found[index], model_.tables(index)))
                    throw Violation(fmt::format("in d{} after an edit of the error table, {}", index, *text));
            }
            audit_side_effects(scenario_, site_, model_);
        };
        FaultyDrivers drivers(site_, faults, [&] {
            if (!std::exchange(is_first, false)) follow(false);
        });
        const rh::ErrorEdit edit{action, [&](std::size_t /*target*/, const rh::state::ErrorRow& row) {
                                     return positions.contains(row.position);
                                 }};
        rh::EditedErrors edited;
        const rh::Outcome outcome =
            rh::Subscription(site_.config(), site_.pipeline(), drivers, options(faults)).edit_errors(edit, edited);
        if (outcome.failure && !faults.any_struck())
            throw Violation("an edit of the error table failed for no reason: " + outcome.failure->cause);
        follow(!outcome.failure);
        audit_publishing(faults);
        return !outcome.failure;
    }

    Dice dice_;
    Scenario scenario_;
    Site site_;
    Model model_;
    PublishingAudit publishing_;
    Tally& tally_;
    std::size_t faulty_commands_;
    std::size_t commands_ = 0;
    std::size_t arrived_ = 0;
};

}  // namespace

void simulate(std::uint64_t seed, const std::string& folder, Flaw flaw, Tally& tally) {
    Simulation(seed, folder, flaw, tally).play();
}

}  // namespace sim
