#include "model/batch.hpp"

namespace rh {

Bookmark Boundary::whole_bookmark() const {
    Bookmark whole{
        std::string(bookmark.part), bookmark.sequence, bookmark.offset, bookmark.line, bookmark.digest, bookmark.epoch,
        std::string(bookmark.state)};
    if (state_tail != nullptr) state_tail->complete(whole.state, steps);
    return whole;
}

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
    state_tails.clear();
    claimed.clear();
    load.reset();
    stream_time = 0;
    proved_at.reset();
}

}  // namespace rh
