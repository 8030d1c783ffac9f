#include "ports/target.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace rh {
namespace {

bool changes_children(std::string_view action) {
    return action != "NO ACTION" && action != "RESTRICT";
}

}  // namespace

void TableFacts::add_default(std::string_view column, bool is_from_sequence) {
    defaulted.emplace_back(column);
    draws_numbers = draws_numbers || (is_from_sequence && std::ranges::count(table.key, column) == 0);
}

void TableFacts::add_key_from_child(std::string_view on_update, std::string_view on_delete) {
    is_referenced = true;
    cascades_updates = cascades_updates || changes_children(on_update);
    cascades_deletes = cascades_deletes || changes_children(on_delete);
}

bool has_other_spellings(const Type& type) {
    return type.is_float() || type.kind == TypeKind::Json || type.kind == TypeKind::Other ||
           type.kind == TypeKind::Char || (type.kind == TypeKind::Decimal && type.scale == Type::unset);
}

void TargetSurvey::add_foreign_key(Reaction key) {
    for (std::string* action : {&key.on_update, &key.on_delete}) {
        if (!changes_children(*action)) action->clear();
    }
    key.kind = Reaction::Kind::KeyToParent;
    reactions.push_back(key);
    key.kind = Reaction::Kind::KeyFromChild;
    std::swap(key.table, key.other);
    reactions.push_back(std::move(key));
}

std::vector<Table> Target::tables_where(const std::function<bool(const std::string&)>& is_wanted) {
    std::vector<Table> tables;
    for (const std::string& name : table_names()) {
        try {
            if (!is_wanted(name)) continue;
            if (std::optional<TableFacts> facts = describe(name)) tables.push_back(std::move(facts->table));
        } catch (const Error& error) {
            // A table that cannot be a target is refused when a change for it comes, and none may.
            if (error.failure().fault != Fault::Usage) throw;
        }
    }
    return tables;
}

const Namespaces& Target::namespaces() {
    static const Namespaces none;
    return none;
}

bool Target::write_in_order(std::span<const QueuedWrite> writes) {
    for (const QueuedWrite& write : writes) {
        if (write.verb == QueuedWrite::Verb::Insert) {
            write.table->insert(write.values);
            continue;
        }
        if (write.verb == QueuedWrite::Verb::Execute) {
            execute(*write.statement, write.values, nullptr);
            continue;
        }
        const std::uint64_t rows = write.verb == QueuedWrite::Verb::Update
                                       ? write.table->update(write.match, write.values, write.reach)
                                       : write.table->remove(write.match, write.reach);
        if (rows != write.rows) return false;
    }
    return true;
}

}  // namespace rh
