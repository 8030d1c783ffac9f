#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "apply/migrate/table_decision.hpp"
#include "apply/privacy/handling.hpp"
#include "config/history.hpp"
#include "config/policy.hpp"
#include "load/clearing.hpp"
#include "mapping/names/spelling.hpp"
#include "mapping/target_mapping.hpp"
#include "model/conversion/conversion.hpp"
#include "support/text.hpp"

namespace rh {
namespace {

using Step = Alteration::Kind;
using Notice = SchemaChange::Kind;

/// The name under which the target's table has a source column, or would get it. A column of the target is left to the
/// source column that has just its name.
std::string spelt_as(const TableDecision& decision, const std::optional<TableFacts>& facts, const std::string& name) {
    if (!facts) return name;
    const std::string found = spelling_in(facts->table, name, decision.rule);
    const auto owns_it = [&](const ColumnIdentity& column) {
        return column.name == found && !column.column().is_called(name);
    };
    return decision.rule.name_case == NameCase::Keep && std::ranges::any_of(decision.after.columns, owns_it) ? name
                                                                                                             : found;
}

/// What a rule makes of one source column.
std::vector<Column> target_columns(const TableDecision& decision, const std::optional<TableFacts>& facts,
                                   const ColumnIdentity& source) {
    TableRule rule = decision.rule;
    rule.sums.clear();
    rule.schema.emplace();
    std::vector<Column> columns;
    for (PlannedColumn& planned : plan_target(rule, {.columns = {source.column()}}).columns) {
        if (planned.from != PlannedColumn::From::Source) continue;
        respell(planned.column, spelt_as(decision, facts, planned.column.name));
        columns.push_back(std::move(planned.column));
    }
    return columns;
}

/// The target's names for a source's key, with `table` telling what its columns are called now.
std::vector<std::string> target_key(const TableDecision& decision, const std::optional<TableFacts>& facts,
                                    const TableIdentity& table, const std::vector<std::string>& key) {
    std::vector<std::string> names;
    for (const std::string& name : key) {
        const auto is_it = [&](const ColumnIdentity& column) { return column.column().is_called(name); };
        const auto column = std::ranges::find_if(table.columns, is_it);
        const std::vector<Column> mapped =
            column != table.columns.end() ? target_columns(decision, facts, *column) : std::vector<Column>();
        if (mapped.empty()) return {};
        names.push_back(mapped.front().name);
    }
    return names;
}

Partition partition_of(const MemberIdentity& member) {
    return {member.schema, member.name, member.bounds, member.divided_by};
}

bool may_drop(const TableDecision& decision) {
    return decision.is_told_to_follow() && decision.sharing == Sharing::Alone && !keeps_past_rows(decision.rule);
}

/// A type of the server's own, such as an enum, seems to hold any text, but takes only its own values.
bool leaves_own_type(const ColumnIdentity& before, const ColumnIdentity& after) {
    return before.column().type.kind == TypeKind::Other &&
           (after.column().type.kind != TypeKind::Other || before.labels.empty() != after.labels.empty());
}

class ShapeFollower {
public:
    ShapeFollower(TableDecision& decision, const SourceDriver& source, Arena& arena)
        : decision_(decision),
          migration_(decision.table.migration),
          rule_(decision.rule),
          source_(source),
          arena_(arena) {}

    void run() {
        find_table();
        if (migration_.is_replaced())
            decision_.notices.push_back({Notice::TableReplaced, decision_.after.qualified_name()});
        check_reused_names();
        for (const auto& [before, after] : migration_.columns) {
            if (before && after) change_column(*before, *after);
            if (before && !after) drop_column(*before);
        }
        for (ColumnIdentity& column : decision_.after.columns) {
            if (is_new(column)) add_column(column);
            if (decision_.is_approved && std::exchange(column.was_retyped, false) && column.is_live())
                widen(column, std::nullopt);
        }
        if (migration_.has_new_key) change_key();
        change_partitions();
        decision_.steps.insert(decision_.steps.end(), renames_.begin(), renames_.end());
        if (migration_.is_renamed()) rename_table();
    }

private:
    void find_table() {
        facts_ = decision_.target.describe(decision_.present_name = decision_.before.target);
        if (!facts_ && migration_.is_renamed())
            facts_ = decision_.target.describe(decision_.present_name = decision_.after.target);
    }

    [[nodiscard]] const Column* in_target(const std::string& name) const {
        const auto index = facts_ ? find_as_target_does(facts_->table, name, decision_.target.traits()) : std::nullopt;
        return index ? &facts_->table.columns[*index] : nullptr;
    }

    /// Takes a step if the target needs it, and stops for it unless it is followed.
    void take(Alteration step, const std::string& event, std::vector<Alteration>* steps = nullptr) {
        step.table = decision_.present_name;
        const Need need = decision_.target.needs(step);
        if (need == Need::No || (need == Need::Optional && !decision_.follows())) return;
        if (!decision_.follows()) decision_.stop_for(event);
        decision_.events.push_back(event);
        (steps != nullptr ? *steps : decision_.steps).push_back(std::move(step));
    }

    void rename_table() {
        const TableIdentity& after = decision_.after;
        decision_.notices.push_back({Notice::TableRenamed, after.qualified_name(), decision_.before.qualified_name()});
        const Namespaces& names = decision_.target.namespaces();
        if (!facts_ || decision_.present_name == after.target) return;
        const std::string event = "was renamed to " + after.qualified_name();
        const std::optional<TableFacts> taken = decision_.target.describe(after.target);
        if (!taken || names.identity(after.target) == names.identity(decision_.present_name)) {
            const Table source{
                .schema = after.schema, .name = after.name, .keeps_schema = decision_.table.keeps_schema};
            const std::string schema = names.has_schemas ? target_schema(rule_, source) : "";
            return take({.kind = Step::RenameTable,
                         .to = schema.empty() ? after.target : split_name(after.target).name,
                         .schema = schema},
                        event);
        }
        if (has_rows(decision_.target, taken->table)) {
            return decision_.stop_for(
                fmt::format("{}, and the target has rows in another table {}", event, after.target),
                fmt::format("rename or drop that table, or keep this one where it is with `target: {}`",
                            decision_.present_name));
        }
        decision_.suspect(Doubt::Sure, event + ", which the target has as an empty table");
    }

    /// Whether the entry hides what is called `name`, and may not hide it once it is called `owner`.
    [[nodiscard]] bool may_lose_cover(const std::string& name, const std::string& owner) const {
        const std::vector<std::string> hidden = hidden_names(rule_);
        return std::ranges::any_of(rule_.exits, may_hide_values) ||
               (std::ranges::count(hidden, name) > 0 && std::ranges::count(hidden, owner) == 0);
    }

    /// The name in a rule would come to mean the other column, and the one that it meant would lose its mask.
    void check_reused_names() {
        for (const auto& [name, owner] : migration_.reused_names) {
            if (owner.empty()) continue;
            const std::string event =
                fmt::format("has another column under the name {}, and the former one is now {}", name, owner);
            if (is_protected(rule_) && mentions(rule_, name) && !mentions(rule_, owner)) {
                decision_.stop_for(
                    event,
                    fmt::format("name {} in the entry's mask, `exclude` or `clear`, and run `rowhook migrate`", owner));
            } else if (may_lose_cover(name, owner) && !decision_.are_masks_checked) {
                decision_.stop_for_masks(event);
            } else if (!decision_.is_approved && (mentions(rule_, name) || may_post(rule_))) {
                decision_.stop_for(event + ", so see that its entry and its exits mean the right one");
            }
        }
    }

    void change_column(const ColumnIdentity& before, const ColumnIdentity& after) {
        if (before.name != after.name) decision_.notices.push_back({Notice::ColumnRenamed, after.name, before.name});
        if (before.type_id != after.type_id) {
            decision_.notices.push_back({Notice::ColumnRetyped, after.name});
            widen(after, before);
        }
        for (const Column& column : target_columns(decision_, facts_, after)) {
            if (before.name != after.name && column.is_called(after.name)) {
                const std::string from = name_in_target(before.name);
                rename_column(from, column.name == from ? folded(after.name, rule_.name_case) : column.name);
            }
            const Column present{present_name_of(column, before), column.type};
            if (before.is_required && !after.is_required)
                take({.kind = Step::AllowNull, .column = present}, fmt::format("now takes NULL in {}", after.name));
            change_labels(before, after, present);
        }
    }

    [[nodiscard]] std::string present_name_of(const Column& column, const ColumnIdentity& before) const {
        const std::string former = name_in_target(before.name);
        return column.is_called(before.name) && in_target(former) != nullptr ? former : column.name;
    }

    [[nodiscard]] std::string name_in_target(const std::string& source_name) const {
        return spelt_as(decision_, facts_, folded(source_name, rule_.name_case));
    }

    void rename_column(const std::string& from, const std::string& to) {
        const std::string event = fmt::format("had its column {} renamed to {}", from, to);
        if (in_target(from) != nullptr && in_target(to) != nullptr && in_target(from) != in_target(to))
            return decision_.suspect(Doubt::Sure, event + ", and the target has both");
        if (decision_.sharing != Sharing::Alone && !decision_.is_approved && in_target(from) != nullptr)
            decision_.stop_for(event + ", in a target table that it shares");
        take({.kind = Step::RenameColumn, .column = {from}, .to = to}, event, &renames_);
    }

    void change_labels(const ColumnIdentity& before, const ColumnIdentity& after, const Column& present) {
        for (const EnumLabel& label : after.labels) {
            const auto former = std::ranges::find(before.labels, label.id, &EnumLabel::id);
            if (former == before.labels.end() || former->name == label.name) continue;
            take({.kind = Step::RenameLabel, .column = present, .from = former->name, .to = label.name},
                 fmt::format("had a label of {} renamed", after.name));
        }
        // From the last, so that each has its successor to stand before.
        for (auto label = after.labels.rbegin(); label != after.labels.rend(); ++label) {
            if (std::ranges::count(before.labels, label->id, &EnumLabel::id) > 0) continue;
            Alteration step{.kind = Step::AddLabel,
                            .table = decision_.present_name,
                            .column = present,
                            .from = label == after.labels.rbegin() ? "" : std::prev(label)->name,
                            .to = label->name};
            // The target has the name only until that rename is made.
            const auto frees_it = [&](const Alteration& other) {
                return other.kind == Step::RenameLabel && other.from == label->name;
            };
            if (std::ranges::any_of(decision_.steps, frees_it)) {
                decision_.steps.push_back(std::move(step));
            } else {
                take(std::move(step),
                     fmt::format("has gained the label {} in the enum of {}", label->name, after.name));
            }
        }
    }

    /// A value that is too large for its column fails by itself. One of another kind could be converted.
    void widen(const ColumnIdentity& after, const std::optional<ColumnIdentity>& before) {
        for (Column column : target_columns(decision_, facts_, after)) {
            if (before) column.name = present_name_of(column, *before);
            const Column* const present = in_target(column.name);
            if (present == nullptr || std::ranges::count(decision_.widened, column.name, &Column::name) > 0) continue;
            const Type& had = present->type;
            if (before && had.kind == TypeKind::Other && had != column.type && leaves_own_type(*before, after)) {
                column.type = {.kind = TypeKind::Text};
            } else if (holds(had, column.type) || (had.kind == TypeKind::Other && had.family() != Family::Bits &&
                                                   judge_conversion(column.type, had) != Conversion::Refused)) {
                continue;
            }
            const std::string event = fmt::format("had its column {} changed to {}", after.name, after.type);
            if (decision_.follows() || rule_.new_columns == NewColumns::Add) {
                decision_.events.push_back(event);
                decision_.widened.push_back(std::move(column));
            } else if (had.kind != column.type.kind && !(had.is_number() && column.type.is_number()) &&
                       !had.is_text()) {
                decision_.stop_for(event);
            }
        }
    }

    void drop_column(const ColumnIdentity& column) {
        decision_.notices.push_back({Notice::ColumnDropped, column.name});
        const std::string event = "has lost its column " + column.name;
        for (const Column& mapped : target_columns(decision_, facts_, column)) {
            if (in_target(mapped.name) == nullptr || std::ranges::count(facts_->table.key, mapped.name) > 0) continue;
            if (may_drop(decision_) && !mentions(rule_, column.name)) {
                take({.kind = Step::DropColumn, .column = {mapped.name}}, event);
            } else if (std::ranges::count(facts_->defaulted, mapped.name) == 0) {
                take({.kind = Step::AllowNull, .column = {mapped.name}}, event + ", which takes no NULL in the target");
            }
        }
    }

    [[nodiscard]] bool is_new(const ColumnIdentity& column) const {
        return column.state == ColumnIdentity::State::Waiting ||
               std::ranges::any_of(migration_.columns, [&](const ColumnChange& change) {
                   return !change.before && change.after->number == column.number;
               });
    }

    /// Why a column may not be written yet; nothing where it may.
    [[nodiscard]] std::optional<Failure> why_it_waits(const ColumnIdentity& column, const Column& mapped) const {
        const std::string event = "has a column " + column.name;
        if (awaits_word(rule_, column.name) && (!rule_.schema || !rule_.schema->find(column.name))) {
            return Failure{Fault::Fatal, code::new_column, event + " that is new, and its entry protects values",
                           "name it in the entry's mask, `exclude` or `clear`, and run `rowhook migrate`"};
        }
        if (rule_.new_columns == NewColumns::Add) return std::nullopt;
        if (rule_.schema && !rule_.schema->find(column.name)) {
            return Failure{Fault::Fatal, code::new_column, event + " that the table's definition lacks",
                           "add it there, leave it out with `exclude`, or set `new_columns` to `add` or `ignore`"};
        }
        if (decision_.is_approved || !facts_ || in_target(mapped.name) != nullptr) return std::nullopt;
        return Failure{Fault::Fatal, code::new_column,
                       fmt::format("{} that the target table {} lacks", event, decision_.present_name)};
    }

    void add_column(ColumnIdentity& column) {
        using State = ColumnIdentity::State;
        const bool was_waiting = std::exchange(column.state, State::Added) == State::Waiting;
        const std::vector<Column> mapped = target_columns(decision_, facts_, column);
        for (const Column& each : mapped) {
            const bool is_ignored = rule_.new_columns == NewColumns::Ignore;
            if (is_ignored && (in_target(each.name) == nullptr || awaits_word(rule_, column.name))) continue;
            if (std::optional<Failure> wait = is_ignored ? std::nullopt : why_it_waits(column, each)) {
                column.state = State::Waiting;
                if (!decision_.stop && (decision_.table.is_due || decision_.after.doubt == Doubt::Sure))
                    decision_.stop = std::move(wait);
                return;
            }
            if (facts_) fill_old_rows(column, each);
        }
        decision_.notices.push_back({Notice::ColumnAdded, column.name});
        decision_.must_save = decision_.must_save || was_waiting;
    }

    void fill_old_rows(const ColumnIdentity& source, Column column) {
        const std::string event = "has gained the column " + source.name;
        const bool is_own = decision_.sharing == Sharing::Alone && !is_consolidation(rule_.mapping) &&
                            rule_.routes.empty() && !mentions(rule_, source.name);
        const bool is_audit = rule_.mapping == MappingKind::Audit;
        column.nullable = true;
        Alteration step{.kind = Step::AddColumn, .table = decision_.present_name, .column = column};
        if (is_own && !is_audit) step.fill = source_.fill_of(source, arena_);
        if (source.fill && !is_audit && (!is_own || may_post(rule_)))
            decision_.suspect(is_own ? Doubt::Weak : Doubt::Strong, event + ", with a value in its old rows");
        if (in_target(column.name) == nullptr) {
            decision_.events.push_back(event);
            return decision_.steps.push_back(std::move(step));
        }
        if (is_audit || decision_.after.doubt == Doubt::Sure) return;
        // The user has added it, with or without that value.
        const std::unique_ptr<TargetTable> table =
            decision_.target.open_table({.name = step.table, .columns = {column}});
        const std::uint64_t rows = table->count(std::array{Value()});
        if (table->count(std::array{step.fill}) == rows) return;
        if (!facts_->has_triggers && table->count(std::array{Value::null()}) == rows)
            return decision_.fills.push_back(std::move(step));
        decision_.suspect(Doubt::Strong, event + ", which the target has with other values");
    }

    void change_key() {
        decision_.notices.push_back({Notice::KeyChanged, decision_.after.qualified_name()});
        if (rule_.mapping == MappingKind::Audit || rule_.mapping == MappingKind::Summarize) return;
        const std::string event =
            decision_.after.key.empty() ? "has lost its key" : "has a new key, " + join(decision_.after.key);
        std::vector<std::string> present = facts_ ? facts_->table.key : std::vector<std::string>();
        for (std::string& name : present) {
            for (const Alteration& rename : renames_) {
                if (rename.column.name == name) name = rename.to;
            }
        }
        const bool has_old_key =
            facts_ && !rule_.key &&
            std::ranges::is_permutation(present,
                                        target_key(decision_, facts_, decision_.after, decision_.before.key)) &&
            !std::ranges::is_permutation(present, target_key(decision_, facts_, decision_.after, decision_.after.key));
        if (!has_old_key) return decision_.suspect(Doubt::Strong, event);
        if (decision_.sharing != Sharing::Alone || keeps_past_rows(rule_) || decision_.after.has_archive ||
            decision_.table.load == ReviewedTable::Load::None) {
            return decision_.stop_for(event + ", and its target table cannot be emptied for that",
                                      "give the target's table that key, or the entry a `key`");
        }
        decision_.after.replaces_key = true;
        decision_.suspect(Doubt::Sure, event);
    }

    /// Its load would else fill the parent again. The parent's earlier changes then have no place, so it is reloaded.
    void detach(const MemberIdentity& member) {
        const Alteration step{
            .kind = Step::DetachPartition, .table = decision_.present_name, .partition = partition_of(member)};
        if (decision_.target.needs(step) == Need::No) return;
        const std::string event =
            fmt::format("has lost the partition {}, which is now a table of its own", member.name);
        if (decision_.sharing != Sharing::Alone || keeps_past_rows(rule_) || rule_.keeps_dropped_partitions ||
            rule_.conflict.kind != ConflictRule::Kind::None || decision_.table.load == ReviewedTable::Load::None) {
            return decision_.stop_for(event + ", but the target keeps it as a partition",
                                      "put that table under `except`, or detach it in the target too");
        }
        take(step, event);
        decision_.suspect(Doubt::Sure, "has lost the partition " + member.name);
    }

    void change_partitions() {
        for (const MemberIdentity& member : migration_.left)
            decision_.notices.push_back({Notice::PartitionRemoved, member.name});
        for (const MemberIdentity& member : migration_.detached) detach(member);
        for (const MemberIdentity& member : migration_.arrived) {
            decision_.notices.push_back({Notice::PartitionAdded, member.name});
            Alteration step{
                .kind = Step::AddPartition, .table = decision_.present_name, .partition = partition_of(member)};
            // Its parent may be the step before.
            if (decision_.follows() && !decision_.steps.empty() && decision_.steps.back().kind == Step::AddPartition) {
                decision_.steps.push_back(std::move(step));
            } else {
                take(std::move(step), fmt::format("has gained the partition {}, which the target lacks", member.name));
            }
        }
    }

    TableDecision& decision_;
    const Migration& migration_;
    const TableRule& rule_;
    const SourceDriver& source_;
    Arena& arena_;
    std::optional<TableFacts> facts_;
    std::vector<Alteration> renames_;  ///< They come last, so that the other steps can use the present names.
};

}  // namespace

void TableDecision::stop_for_masks(std::string event) {
    stop_for(std::move(event),
             fmt::format("a hidden value may now be under another name, so see that the entry's masks, `exclude` and "
                         "exits hide the right columns, and then run `rowhook migrate --masks-checked {}`",
                         shell_word(after.qualified_name())));
}

void decide_shape(TableDecision& decision, const SourceDriver& source, Arena& arena) {
    ShapeFollower(decision, source, arena).run();
}

bool decide_late_steps(TableDecision& decision) {
    const TableIdentity& table = decision.after;
    if (!decision.is_told_to_follow() || decision.sharing != Sharing::Alone) return false;
    for (const MemberIdentity& member : table.members) {
        const auto takes_its_place = [&](const MemberIdentity& other) {
            return !other.has_left && other.bounds == member.bounds;
        };
        if (!may_drop(decision) || decision.rule.keeps_dropped_partitions ||
            std::ranges::any_of(table.members, takes_its_place))
            continue;
        Alteration step{.kind = Step::DropPartition, .table = table.target, .partition = partition_of(member)};
        if (decision.target.needs(step) != Need::No) decision.steps.push_back(std::move(step));
    }
    if (!decision.steps.empty()) {
        // A partition that is cut otherwise has had no room until now.
        for (const MemberIdentity& member : table.members) {
            if (!member.has_left && !member.bounds.empty())
                decision.steps.push_back(
                    {.kind = Step::AddPartition, .table = table.target, .partition = partition_of(member)});
        }
        decision.events.emplace_back("has lost partitions that the target had");
        return true;
    }
    for (const ColumnIdentity& column : table.columns) {
        if (!column.was_made_required || !decision.rule.exits.empty() || keeps_past_rows(decision.rule) ||
            table.has_archive)
            continue;
        for (const Column& mapped : target_columns(decision, decision.target.describe(table.target), column))
            decision.steps.push_back({.kind = Step::RequireValue, .table = table.target, .column = {mapped.name}});
    }
    return false;
}

void decide_steps_of_reload(TableDecision& decision) {
    TableIdentity& table = decision.after;
    decision.steps.clear();
    if (!std::exchange(table.replaces_key, false) || !decision.target.has_table(table.target)) return;
    decision.clears = true;
    const std::optional<TableFacts> facts = decision.target.describe(table.target);
    decision.steps.push_back(
        {.kind = Step::SetKey, .table = table.target, .key = target_key(decision, facts, table, table.key)});
    for (const ColumnIdentity& column : table.columns) {
        if (column.is_live() || column.name.empty() || !may_drop(decision)) continue;
        for (const Column& mapped : target_columns(decision, facts, column))
            decision.steps.push_back({.kind = Step::DropColumn, .table = table.target, .column = {mapped.name}});
    }
}

}  // namespace rh
