#include "ports/target.hpp"

#include <utility>

namespace rh {

void TargetSurvey::add_foreign_key(Reaction key) {
    for (std::string* action : {&key.on_update, &key.on_delete}) {
        if (*action == "NO ACTION" || *action == "RESTRICT") action->clear();
    }
    key.kind = Reaction::Kind::KeyToParent;
    reactions.push_back(key);
    key.kind = Reaction::Kind::KeyFromChild;
    std::swap(key.table, key.other);
    reactions.push_back(std::move(key));
}

bool Target::write_in_order(std::span<const QueuedWrite> writes) {
    for (const QueuedWrite& write : writes) {
        if (write.verb == QueuedWrite::Verb::Insert) {
            write.table->insert(write.values);
            continue;
        }
        const std::uint64_t rows = write.verb == QueuedWrite::Verb::Update
                                       ? write.table->update(write.match, write.values, write.reach)
                                       : write.table->remove(write.match, write.reach);
        if (rows != 1) return false;
    }
    return true;
}

}  // namespace rh
