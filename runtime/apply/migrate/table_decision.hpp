#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mapping/sharing.hpp"
#include "model/identity/schema_change.hpp"
#include "ports/alteration.hpp"
#include "ports/schema_review.hpp"
#include "ports/source_driver.hpp"
#include "ports/target.hpp"

namespace rh {

/// What is to be done about one reviewed table. Making it changes nothing.
struct TableDecision {
    TableDecision(ReviewedTable& its_table, const TableRule& its_rule, Target& its_target, bool approved)
        : table(its_table), rule(its_rule), target(its_target), is_approved(approved) {}

    ReviewedTable& table;
    const TableIdentity& before = table.migration.before;
    TableIdentity& after = table.migration.after;
    const TableRule& rule;
    Target& target;
    const bool is_approved;          ///< The operator has run `rowhook migrate`.
    bool are_masks_checked = false;  ///< With `--masks-checked` for this table.
    Sharing sharing = Sharing::Alone;
    std::uint64_t position = 0;  ///< Of the review.

    /// These are done in this order.
    std::vector<Column> widened;
    std::vector<Alteration> fills;  ///< For added columns that the target has already, with NULL in every row.
    bool clears = false;
    std::vector<Alteration> steps;
    std::string present_name;  ///< Of the target's table, until the steps have been made.
    Revision revision = Revision::Keep;
    bool must_save = false;

    /// Each follows the table's name in a sentence.
    std::vector<std::string> events;
    std::vector<SchemaChange> notices;
    /// Its cause is an event, and with no advice `rowhook migrate` goes on.
    std::optional<Failure> stop;

    /// Whether the target may be changed without asking.
    [[nodiscard]] bool follows() const { return is_approved || is_told_to_follow(); }
    /// Only the setting allows anything to be dropped.
    [[nodiscard]] bool is_told_to_follow() const { return rule.schema_changes == SchemaChanges::Follow; }

    void stop_for(std::string event, std::string advice = {}) {
        if (!stop || !advice.empty()) stop = Failure{Fault::Fatal, code::schema, std::move(event), std::move(advice)};
    }
    /// For an event after which a hidden value can be under any name. `migrate` alone does not go on from it.
    void stop_for_masks(std::string event);
    void suspect(Doubt how_much, std::string why) {
        after.suspect(how_much, std::move(why), position);
        table.is_due = false;
        must_save = true;
    }
};

/// Works out the steps that give the target's table the shape of its source.
void decide_shape(TableDecision& decision, const SourceDriver& source, Arena& arena);
/// The steps that had to wait until no earlier change was to come. True where there are any that can remove rows.
bool decide_late_steps(TableDecision& decision);
/// The steps that need an empty table.
void decide_steps_of_reload(TableDecision& decision);

}  // namespace rh
