// The part of SqlTarget that switches triggers and keys off for the tables that are written quietly.

#include <algorithm>
#include <utility>

#include "targets/sql/sql_target.hpp"

namespace rh::sql {

void SqlTarget::set_quiet_tables(QuietTables tables) {
    if (tables == *quiet_tables_) return;
    quiet_tables_ = std::make_shared<const QuietTables>(std::move(tables));
    shared_quiet_tables_->set(quiet_tables_);
    ++schema_version_;
}

const QuietTables::Entry* SqlTarget::quiet_entry(const std::string& table) {
    if (quiet_tables_->tables.empty()) return nullptr;
    const auto entry = quiet_tables_->tables.find(identify(table));
    return entry == quiet_tables_->tables.end() ? nullptr : &entry->second;
}

Quiet SqlTarget::quiet_of(const std::string& table) {
    const QuietTables::Entry* const entry = quiet_entry(table);
    return entry != nullptr ? entry->quiet : Quiet();
}

void SqlTarget::leave_out_quiet_keys(TableFacts& facts) {
    facts.declared_references = facts.references;
    const QuietTables::Entry* const entry = quiet_entry(facts.table.name);
    if (entry == nullptr || !entry->quiet.keys) return;
    facts.is_referenced = entry->is_referenced;
    facts.cascades_updates = facts.cascades_updates && facts.is_referenced;
    facts.cascades_deletes = facts.cascades_deletes && facts.is_referenced;
    std::erase_if(facts.references, [&](const std::string& parent) {
        return entry->parents.empty() || !entry->parents.contains(identify(parent));
    });
}

std::optional<Quiet> SqlTarget::manner_of(const TableFacts& facts) {
    if (quiet_tables_->tables.empty()) return has_switched_ ? std::optional(Quiet()) : std::nullopt;
    if (const QuietTables::Entry* const entry = quiet_entry(facts.table.name)) return entry->quiet;
    // A view has no reaction of its own, and passes a write on.
    const bool reacts = facts.has_triggers || quiet_tables_->reacting.contains(identify(facts.table.name));
    return reacts ? std::optional(Quiet()) : std::nullopt;
}

std::optional<Quiet> SqlTarget::manner_of(std::string_view statement) {
    if (quiet_tables_->tables.empty()) return has_switched_ ? std::optional(Quiet()) : std::nullopt;
    const StatementTables tables = tables_of(statement);
    if (tables.is_plain && tables.written.empty()) return std::nullopt;
    const std::optional<TableFacts> facts = tables.written.empty() ? std::nullopt : describe(tables.written);
    return facts ? manner_of(*facts) : Quiet();
}

std::vector<std::string> SqlTarget::children_bound_to(const std::string& table) {
    const std::string parent = identify(table);
    const Quiet quiet = quiet_of(table);
    std::vector<std::string> children;
    for (const Reaction& reaction : survey({table}).reactions) {
        if (reaction.kind != Reaction::Kind::KeyFromChild || reaction.table != parent || !quiet.lets_act(reaction))
            continue;
        if (std::count(children.begin(), children.end(), reaction.other) == 0) children.push_back(reaction.other);
    }
    return children;
}

}  // namespace rh::sql
