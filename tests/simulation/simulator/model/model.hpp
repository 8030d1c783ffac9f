#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/model_write.hpp"

namespace sim {

using Tables = std::map<std::string, Rows>;

/// A record on its way through one entry.
struct Step {
    /// The begin and the end of a snapshot or a load have the position of one of its records.
    enum class Mark { None, Begin, End };

    std::size_t record = 0;
    std::size_t entry = 0;
    Mark mark = Mark::None;
};

/// What one target should hold.
struct Expected {
    struct Error {
        Step step;
        std::string state;
        std::size_t unit = 0;  ///< Shared by the changes of a transaction that is held whole; else 0.

        [[nodiscard]] bool is_open() const { return state == "held" || state == "waiting"; }
    };

    std::size_t bookmark = 0;
    Tables tables;
    std::vector<Error> errors;
    /// The transactions that were set aside whole, by their units. With no policy, one waited.
    std::map<std::size_t, std::optional<Policy>> verdicts;
    std::vector<std::string> calls;  ///< Of the nested map.
    std::vector<std::string> puts;
    std::vector<std::string> published;
    std::map<std::size_t, std::vector<Step>> heard;  ///< By the publisher of each entry, in the open transaction.
    std::size_t applied = 0;
    std::size_t set_aside = 0;
};

/// The manual's rules, applied one change at a time with no bursts, modes or faults. It shares no code with the
/// runtime.
class Model {
public:
    using Choice = std::function<bool(const Record&)>;
    enum class LoadEnd { Done, Refused, Stopped };

    explicit Model(const Scenario& scenario) : scenario_(scenario), targets_(scenario.targets.size()) {}

    /// Takes each target to its bookmark, in one pass over the first `arrived` records. True where that pass would be
    /// stopped by a change.
    bool advance(const std::vector<std::size_t>& bookmarks, std::size_t arrived);
    /// A replay or a discard. In a target that did not commit it, it changes only what `could_commit` says.
    void edit(bool replays, const Choice& is_chosen, const std::vector<bool>& has_committed);
    /// The scenario's load, with the same meaning of `has_committed`. Only one that is done can have committed.
    LoadEnd load(bool has_committed);
    /// As `errors hold stopped` does.
    void let_hold(const std::string& position, const std::string& target_table);

    [[nodiscard]] const Expected& target(std::size_t index) const { return targets_[index]; }
    /// The user's tables, with what matters of the runtime's own.
    [[nodiscard]] Tables tables(std::size_t target) const;
    /// Whether a call belongs to a change that has succeeded, or would have in a pass that a fault cut short.
    [[nodiscard]] bool could_commit(const std::string& call) const { return committable_.contains(call); }
    /// A load that is repeated after its commit is a second load, and makes its calls anew.
    [[nodiscard]] bool may_repeat(const std::string& call) const {
        return may_have_loaded_again_ && call.find(" load ") != std::string::npos;
    }

private:
    struct Pass;
    struct View;

    void take_transaction(Pass& pass, std::size_t first, std::size_t end) const;
    void take_steps(Pass& pass, const std::vector<Step>& steps, std::size_t unit,
                    const std::set<std::size_t>& ahead) const;
    void stop(Pass& pass, std::size_t target) const;
    /// Calls the exits at the end of a transaction. Returns the first step of the entry whose exit refuses it.
    std::optional<Step> end_transaction(const std::function<Expected&(Step)>& target_of,
                                        const std::vector<Step>& steps) const;
    [[nodiscard]] Policy unless_held(Policy policy, Step step) const;
    void set_aside(Expected& target, Step step, std::optional<Policy> policy, std::size_t unit) const;
    /// Nothing on success; else the policy for the failure, with the target unchanged.
    std::optional<Policy> attempt(Expected& target, Step step) const;
    void publish(Expected& target, Step step) const;
    View view(Expected& target, Step step) const;
    void use_services(Expected& target, Step step, const char* point, const View& seen) const;
    [[nodiscard]] std::string name_of(Step step) const;
    [[nodiscard]] bool is_about_table(Step step) const;
    [[nodiscard]] bool collide(Step a, Step b) const;
    [[nodiscard]] bool is_blocked(const Expected& target, Step step, std::size_t errors) const;
    [[nodiscard]] bool must_wait(const Expected& target, Step step) const;
    void walk_errors(std::size_t target, const std::function<void(std::size_t, std::size_t, bool)>& settle) const;
    void replay(const Choice& is_chosen);
    void discard(std::size_t target, const Choice& is_chosen);
    void note_committable(const Expected& target);

    const Scenario& scenario_;
    std::vector<Expected> targets_;
    std::set<std::pair<std::string, std::string>> holds_;
    std::set<std::string> committable_;
    bool may_have_loaded_ = false;
    bool may_have_loaded_again_ = false;
};

}  // namespace sim
