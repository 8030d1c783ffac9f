#include "model/identity/table_identity.hpp"

#include <algorithm>

namespace rh {

Column ColumnIdentity::column() const {
    return {.name = name, .type = parse_standard_type(type).value_or(Type()), .former_names = former_names};
}

Table TableIdentity::table() const {
    Table table{.schema = schema, .name = name, .key = key, .former_names = former_names};
    for (const ColumnIdentity& column : columns) {
        if (column.is_live()) table.columns.push_back(column.column());
    }
    return table;
}

Table TableIdentity::admitted_table() const {
    Table admitted = table();
    for (const ColumnIdentity& column : columns) {
        if (column.state == ColumnIdentity::State::Waiting)
            std::erase_if(admitted.columns, [&](const Column& each) { return each.name == column.name; });
    }
    return admitted;
}

const MemberIdentity* TableIdentity::member(std::uint32_t its_id) const {
    const auto found = std::ranges::find(members, its_id, &MemberIdentity::id);
    return found == members.end() ? nullptr : &*found;
}

void TableIdentity::suspect(Doubt how_much, std::string why, std::uint64_t position) {
    due = std::max(due, position);
    if (how_much <= doubt) return;
    doubt = how_much;
    reason = std::move(why);
}

Doubt TableIdentity::doubt_now() const {
    const auto is_unexplained = [](const MemberIdentity& member) { return member.rewritten_by != 0; };
    return std::ranges::any_of(members, is_unexplained) ? std::max(doubt, Doubt::Weak) : doubt;
}

bool TableIdentity::is_settled() const {
    const auto is_at_rest = [](const ColumnIdentity& column) {
        using State = ColumnIdentity::State;
        return (column.state == State::Settled || column.state == State::Gone) && !column.was_made_required;
    };
    return doubt_now() == Doubt::None && std::ranges::all_of(columns, is_at_rest) &&
           std::ranges::none_of(members, &MemberIdentity::has_left);
}

void TableIdentity::settle() {
    using State = ColumnIdentity::State;
    std::erase_if(columns, [](const ColumnIdentity& column) { return column.name.empty(); });
    for (ColumnIdentity& column : columns) {
        if (column.state == State::Added) column.state = State::Settled;
        if (column.state == State::Dropped) column.state = State::Gone;
        column.was_made_required = false;
    }
    std::erase_if(members, [](const MemberIdentity& member) { return member.has_left; });
    for (MemberIdentity& member : members) member.rewritten_by = 0;
    doubt = Doubt::None;
    reason.clear();
}

void TableIdentity::begin_afresh() {
    settle();
    for (ColumnIdentity& column : columns) {
        if (column.state == ColumnIdentity::State::Waiting) column.state = ColumnIdentity::State::Settled;
        column.was_retyped = false;
    }
    known_from = accepted_to = 0;
    has_archive = false;
}

}  // namespace rh
