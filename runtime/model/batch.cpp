#include "model/batch.hpp"

namespace rh {

std::size_t Batch::bytes() const {
    std::size_t total = arena.size() + changes.size() * sizeof(Change) + boundaries.size() * sizeof(Boundary) +
                        omissions.size() * sizeof(Omission);
    for (const Rejection& rejection : rejections) total += sizeof(Rejection) + rejection.stored.size();
    return total;
}

void Batch::clear() {
    arena.clear();
    changes.clear();
    boundaries.clear();
    omissions.clear();
    rejections.clear();
    claimed.clear();
    load.reset();
    stream_time = 0;
    proved_at.reset();
}

}  // namespace rh
