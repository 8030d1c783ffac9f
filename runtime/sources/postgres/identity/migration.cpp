#include "sources/postgres/identity/migration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/policy.hpp"
#include "config/table_names.hpp"
#include "support/text.hpp"

namespace rh::postgres {
namespace {

using ColumnState = ColumnIdentity::State;

bool have_same_shape(const ColumnIdentity& a, const ColumnIdentity& b) {
    return a.name == b.name && a.type_id == b.type_id && a.is_required == b.is_required && a.labels == b.labels;
}

class Differ {
public:
    Differ(const TableIdentity& stored, std::uint32_t id, const SourceCatalog& catalog, const TableRule& rule)
        : catalog_(catalog), rule_(rule), today_(catalog.identify(id)), result_{stored, stored} {
        if (!catalog.is_hollow(id)) return;
        for (const ColumnIdentity& column : stored.columns) {
            if (column.is_live()) today_.columns.push_back(column);
        }
        today_.highest_number = stored.highest_number;
        today_.key = stored.key;
    }

    Migration run(Connection& connection) && {
        if (before_.doubt == Doubt::Gone) {
            after_.doubt = Doubt::None;
            suspect(Doubt::Strong, "was out of the publication for a time");
        }
        after_.id = today_.id;
        after_.schema = today_.schema;
        after_.name = today_.name;
        after_.key = today_.key;
        if (result_.is_replaced()) suspect(Doubt::Sure, "is another table now, after a drop or a swap");
        result_.doubt_of_columns = doubt_of_columns(before_, today_.id, catalog_);
        compare_publishing();
        compare_members(connection);
        compare_columns();
        after_.highest_number = today_.highest_number;
        if (result_.changes_shape() || after_.members != before_.members) unsettle();
        return std::move(result_);
    }

private:
    void suspect(Doubt how_much, std::string why) { after_.suspect(how_much, std::move(why), catalog_.position()); }
    void unsettle() {
        if (!after_.is_settled()) after_.due = std::max(after_.due, catalog_.position());
    }

    void compare_publishing() {
        after_.publishing = today_.publishing;
        after_.left_out = today_.left_out;
        for (const char* operation : {"inserts", "updates", "deletes", "truncates"}) {
            const auto lacks = [&](const TableIdentity& table) {
                return table.left_out.find(operation) != std::string::npos;
            };
            result_.sends_less = result_.sends_less || (lacks(today_) && !lacks(before_));
        }
        if (result_.sends_less) suspect(Doubt::Sure, "is in a publication that now leaves out " + today_.left_out);
        if (before_.publishing != today_.publishing) suspect(Doubt::Strong, "is in a publication that was altered");
    }

    void compare_members(Connection& connection) {
        after_.members.clear();
        for (MemberIdentity member : today_.members) {
            const MemberIdentity* const former = before_.member(member.id);
            if (former != nullptr && !former->has_left) {
                compare_member(*former, member);
            } else if (member.id != today_.id) {
                member.since = catalog_.position();
                result_.arrived.push_back(member);
                const Doubt doubt = former != nullptr || result_.is_replaced()
                                        ? Doubt::Strong
                                        : catalog_.doubt_of_arrival(connection, member);
                if (doubt != Doubt::None) suspect(doubt, "has gained the partition " + member.name);
            }
            after_.members.push_back(std::move(member));
        }
        for (MemberIdentity member : before_.members) {
            if (today_.member(member.id) != nullptr) continue;
            if (!std::exchange(member.has_left, true)) leave(member);
            after_.members.push_back(std::move(member));
        }
    }

    void leave(MemberIdentity& member) {
        member.version = member.id == before_.id ? 0 : catalog_.version_of(member.id);
        member.rewritten_by = 0;
        if (result_.is_replaced()) return;
        result_.left.push_back(member);
        // An audit table records changes, and this is none.
        if (!member.holds_rows() || rule_.mapping == MappingKind::Audit) return;
        after_.has_archive = after_.has_archive || rule_.keeps_dropped_partitions;
        if (!rule_.keeps_dropped_partitions) suspect(Doubt::Strong, "has lost the partition " + member.name);
    }

    void compare_member(const MemberIdentity& former, MemberIdentity& member) {
        member.since = former.since;
        member.rewritten_by = former.rewritten_by;
        if (member.attached_by != former.attached_by)
            suspect(Doubt::Strong, fmt::format("had {} detached and attached again", member.name));
        if (member.listing != former.listing)
            suspect(Doubt::Strong, "has been published otherwise, or not at all for a time");
        const bool is_sent = member.holds_rows() != catalog_.sends_by_root() || member.id == today_.id;
        if (is_sent && before_.publishing == today_.publishing &&
            !std::ranges::is_permutation(member.key, former.key) && !catalog_.is_hollow(today_.id)) {
            result_.has_new_key = true;
        }
        if (member.file == former.file) return;
        has_new_file_ = true;
        const bool is_truncate_unsent = catalog_.sends_by_root() && member.id != today_.id;
        if (is_truncate_unsent || !catalog_.lists_tables()) member.rewritten_by = member.version;
    }

    /// A name that has passed to another column cannot be followed by renaming, and the old changes are ambiguous.
    bool find_reused_names() {
        bool is_in_target = false;
        for (const ColumnIdentity& column : today_.columns) {
            for (const ColumnIdentity& former : before_.columns) {
                if (!column.is_live() || former.number == column.number || !former.column().is_called(column.name))
                    continue;
                const auto now = std::ranges::find(today_.columns, former.number, &ColumnIdentity::number);
                result_.reused_names.emplace_back(column.name, now == today_.columns.end() ? "" : now->name);
                if (former.name != column.name) continue;
                is_in_target = true;
                suspect(Doubt::Sure, fmt::format("has another column under the name {}", column.name));
            }
        }
        return is_in_target;
    }

    void compare_columns() {
        const bool goes_by_name = result_.is_replaced() || find_reused_names();
        std::vector<ColumnIdentity> unmatched = before_.columns;
        after_.columns.clear();
        for (ColumnIdentity column : today_.columns) {
            if (!column.is_live()) {
                if (!goes_by_name && column.number > before_.highest_number)
                    after_.columns.push_back({.number = column.number, .state = ColumnState::Dropped});
                continue;
            }
            const auto former = std::ranges::find_if(unmatched, [&](const ColumnIdentity& other) {
                return goes_by_name ? other.name == column.name : other.number == column.number;
            });
            keep_former_names(column);
            if (former != unmatched.end() && former->is_live() &&
                (former->state != ColumnState::Waiting || !goes_by_name)) {
                compare_column(*former, column, goes_by_name);
            } else {
                add_column(column, goes_by_name);
            }
            if (former != unmatched.end()) unmatched.erase(former);
            after_.columns.push_back(std::move(column));
        }
        for (ColumnIdentity& column : unmatched) drop_column(std::move(column), goes_by_name);
        std::ranges::stable_sort(after_.columns, {}, &ColumnIdentity::number);
        if (goes_by_name) result_.has_new_key = !std::ranges::is_permutation(before_.key, today_.key);
    }

    void keep_former_names(ColumnIdentity& column) const {
        const auto former = std::ranges::find_if(before_.columns, [&](const ColumnIdentity& other) {
            return result_.is_replaced() ? other.name == column.name : other.number == column.number;
        });
        if (former == before_.columns.end() || former->name.empty()) return;
        column.former_names = former->former_names;
        column.former_names.push_back(former->name);
        std::erase_if(column.former_names, [&](const std::string& name) {
            return std::ranges::count(today_.columns, name, &ColumnIdentity::name) > 0;
        });
    }

    void compare_column(const ColumnIdentity& former, ColumnIdentity& column, bool goes_by_name) {
        const bool is_retyped = former.type_id != column.type_id;
        column.was_retyped = former.was_retyped || is_retyped;
        column.was_made_required = column.is_required && (former.was_made_required || !former.is_required);
        if (!have_same_shape(former, column)) result_.columns.push_back({former, column});
        if (goes_by_name) return;
        column.state = former.state;
        const auto suspect_column = [&](Doubt how_much, const char* what) {
            suspect(how_much, fmt::format("had its column {} {}", column.name, what));
        };
        if (has_new_file_ && former.version != column.version) {
            // Any rewrite stores the fill in the rows, and so touches the column. Earlier changes still need it.
            const bool may_be_only_fill = former.has_fill && !is_retyped && former.state == ColumnState::Settled;
            suspect_column(may_be_only_fill ? Doubt::Weak : Doubt::Strong, "rewritten");
        }
        if (is_retyped ? !holds(column.column().type, former.column().type)
                       : former.type_version != column.type_version)
            suspect_column(Doubt::Strong, "retyped");
        for (const EnumLabel& label : former.labels) {
            if (std::ranges::count(column.labels, label) == 0) suspect_column(Doubt::Strong, "relabelled");
        }
    }

    void add_column(ColumnIdentity& column, bool goes_by_name) {
        column.state = ColumnState::Added;
        const bool has_one_fill = catalog_.find_fill(column, before_.members);
        result_.columns.push_back({std::nullopt, column});
        if (!goes_by_name && (has_new_file_ || !has_one_fill || column.number <= before_.highest_number))
            suspect(Doubt::Strong, fmt::format("has gained the column {}, with values in its old rows", column.name));
    }

    void drop_column(ColumnIdentity column, bool goes_by_name) {
        if (column.state == ColumnState::Waiting) column = {.number = column.number, .state = ColumnState::Dropped};
        if (column.is_live()) result_.columns.push_back({column, std::nullopt});
        if (column.is_live()) column.state = ColumnState::Dropped;
        column.former_names.clear();
        column.was_made_required = false;
        if (goes_by_name) {
            // Its number can be another column's now.
            column.number = 0;
            column.state = ColumnState::Gone;
        }
        if (!column.name.empty() || !goes_by_name) after_.columns.push_back(std::move(column));
    }

    const SourceCatalog& catalog_;
    const TableRule& rule_;
    TableIdentity today_;
    Migration result_;
    const TableIdentity& before_ = result_.before;
    TableIdentity& after_ = result_.after;
    bool has_new_file_ = false;
};

}  // namespace

TableIdentity first_identity(const SourceCatalog& catalog, std::uint32_t id, const TableSync& sync,
                             const PipelineConfig& pipeline) {
    TableIdentity identity = catalog.identify(id);
    identity.settle();
    identity.known_from = catalog.position();
    sync.place(identity, pipeline);
    return identity;
}

std::string doubt_of_columns(const TableIdentity& stored, std::uint32_t id, const SourceCatalog& catalog) {
    if (stored.id == id) return {};
    std::vector<ColumnIdentity> today = catalog.identify(id).columns;
    std::erase_if(today, [](const ColumnIdentity& column) { return !column.is_live(); });
    auto heir = today.begin();
    for (const ColumnIdentity& former : stored.columns) {
        if (!former.is_live()) continue;
        if (heir == today.end()) return fmt::format("it has no column where {} was", former.name);
        if (!former.column().is_called(heir->name))
            return fmt::format("it has {} where {} was", heir->name, former.name);
        if (heir->type_id != former.type_id) return fmt::format("its column {} has another type", heir->name);
        if (catalog.column_number(stored.id, heir->name).value_or(former.number) != former.number)
            return fmt::format("the name {} has passed to another column of the former table", heir->name);
        ++heir;
    }
    return {};
}

Migration migration_of(const TableIdentity& stored, std::uint32_t id, const SourceCatalog& catalog,
                       Connection& connection, const TableRule& rule) {
    return Differ(stored, id, catalog, rule).run(connection);
}

}  // namespace rh::postgres
