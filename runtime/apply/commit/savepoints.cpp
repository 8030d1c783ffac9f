#include "apply/commit/savepoints.hpp"

#include "apply/commit/target_transaction.hpp"

namespace rh {

void Savepoint::end_savepoints(End how) {
    for (TargetTransaction* target : savepoints_.armed_) {
        if (!target->has_savepoint(level_)) continue;
        if (how == End::Keep) target->keep(level_);
        if (how == End::Undo) target->undo(level_);
        if (how == End::Abort) target->abort();
    }
    std::erase_if(savepoints_.armed_, [](TargetTransaction* target) { return target->stop_being_watched_if_idle(); });
}

}  // namespace rh
