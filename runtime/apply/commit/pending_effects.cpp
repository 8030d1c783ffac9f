#include "apply/commit/pending_effects.hpp"

namespace rh {

void PendingEffects::tell_of_rollback() noexcept {
    for (Exit* exit : exits_) exit->on_rollback();
}

void PendingEffects::tell_of_commit(Summary& summary) {
    for (std::size_t table = 0; table < counts_.size(); ++table) summary.tables[table].counts += counts_[table];
    for (Exit* exit : exits_) exit->on_commit();
}

}  // namespace rh
