#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "apply/check/placement_guard.hpp"
#include "apply/commit/targets.hpp"
#include "apply/privacy/privacy_guard.hpp"
#include "apply/row/table_applier.hpp"
#include "apply/triggers/trigger_guard.hpp"

namespace rh {

/// A change's failure, with all that is needed to decide on it and to report it.
struct ChangeFailure {
    Failure failure;                 ///< Its place names the subscription, table, exit, point and position.
    OnError action = OnError::Stop;  ///< Never Retry: the tries are over.
    std::size_t exit = 0;            ///< From 1; 0 where no exit is at fault.
    bool is_refusal = false;         ///< The target refused the write.
};

/// A change with its number in the import.
struct Numbered {
    const Change* change = nullptr;
    std::uint64_t record = 0;
};

/// Applies single changes of a pipeline: finds their tables, tries again where that is the policy, and undoes what
/// fails.
class ChangeApplier {
public:
    ChangeApplier(Runtime& runtime, const PipelineConfig& pipeline, Targets& targets, SavepointStack& savepoints,
                  NestedMaps& nested, Summary& summary);

    Runtime& runtime() { return runtime_; }
    [[nodiscard]] const PipelineConfig& pipeline() const { return pipeline_; }
    Targets& targets() { return targets_; }
    SavepointStack& savepoints() { return savepoints_; }
    Summary& summary() { return summary_; }
    Catalog& catalog() { return catalog_; }
    TriggerGuard& triggers() { return triggers_; }
    PrivacyGuard& privacy() { return privacy_; }
    BatchPolicy& batch_policy() { return batch_policy_; }
    state::PayloadCipher& cipher() { return cipher_; }

    /// Sets up the tables that have a definition, so that what is wrong with them shows before any change.
    void prepare_declared();

    [[nodiscard]] std::size_t target_index(const Change& change) const {
        return change.table == nullptr ? 0 : pipeline_.tables[change.table->rule].into;
    }
    /// Opens the transaction of the table's target, and sets the table up if it is new or has changed.
    TableApplier& table_for(const SourceTable& source);
    /// The same for a change; null for a record whose table cannot be told.
    TableApplier* table_for(const Change& change);

    /// Nothing on success. A failed change has been undone, unless the action is Stop and `guarded` is false.
    /// A fault that is not about the row is thrown.
    /// `first_try` is the failure of a try that has been made already, and was the table's last.
    std::optional<ChangeFailure> attempt(const Change& change, TableApplier* table, bool guarded,
                                         std::optional<Failure> first_try = {});

    /// The table of a change if it is set up; else null.
    [[nodiscard]] TableApplier* ready_table(const Change& change) const;
    /// The same if it also wants to see changes before their turn.
    [[nodiscard]] TableApplier* table_looking_ahead(const Change& change) const {
        const bool is_known =
            change.rejection == nullptr && change.table->slot < tables_.size() && tables_[change.table->slot];
        return is_known && tables_[change.table->slot]->looks_ahead() ? ready_table(change) : nullptr;
    }
    [[noreturn]] void throw_with_place(Failure failure, const std::string& place) const;

    [[nodiscard]] std::string place_of(const Change& change, const std::optional<FailedExit>& failed_exit = {}) const;

    /// Where `on_absent: fetch` reads from, and what is asked whether a migration explains a failure.
    void fetch_from(Source* source) { source_ = source; }

    /// Whether any exit wants to be shown changes before their turn.
    [[nodiscard]] bool works_ahead() const { return works_ahead_; }
    void preview(const Change& change);
    void drop_previews() noexcept;

private:
    std::optional<Failure> apply_or_fetch(const Change& change, TableApplier& table, bool guarded);
    std::optional<Failure> apply_once(const Change& change, TableApplier& table, bool guarded);
    [[nodiscard]] ChangeFailure decide(const Change& change, Failure failure, const TableApplier* table) const;

    Runtime& runtime_;
    const PipelineConfig& pipeline_;
    Targets& targets_;
    SavepointStack& savepoints_;
    NestedMaps& nested_;
    Summary& summary_;
    state::PayloadCipher cipher_;
    Catalog catalog_;
    TriggerGuard triggers_{runtime_, catalog_, targets_};
    PrivacyGuard privacy_{runtime_, catalog_, targets_};
    std::deque<PlacementGuard> guards_;                  ///< For each target.
    std::vector<std::unique_ptr<TableApplier>> tables_;  ///< By the slot of their source table.
    std::vector<bool> goes_on_;  ///< For each rule, whether a failure can be followed by anything but a stop.
    BatchPolicy batch_policy_;
    Arena arena_;  ///< Of the change at hand.
    Source* source_ = nullptr;
    bool works_ahead_ = false;
};

}  // namespace rh
