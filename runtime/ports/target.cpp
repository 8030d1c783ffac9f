#include "ports/target.hpp"

namespace rh {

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
