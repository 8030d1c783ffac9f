#pragma once

#include <optional>

#include "state/state.hpp"

namespace rh {

/// A pipeline's row of `rowhook_state`. Streams share it, and a replay, a repair or a refresh takes it alone. The
/// number in the row tells the next holder what has been edited: the error table in its low half, and the bookmarks in
/// its high half.
class WriteLock {
public:
    struct Edits {
        bool error_table = false;
        bool bookmarks = false;
    };

    WriteLock(Target& connection, const std::string& pipeline, bool streams_take_turns = false)
        : row_(connection, pipeline),
          generation_(row_.lock(RowLock::None)),
          usual_mode_(streams_take_turns ? RowLock::Exclusive : RowLock::Shared),
          mode_(usual_mode_) {}

    void make_exclusive() { mode_ = RowLock::Exclusive; }
    void make_shared() { mode_ = usual_mode_; }
    /// Locks until the transaction ends, and returns what others have edited since the last time.
    Edits take() {
        const std::uint64_t now = row_.lock(mode_);
        const Edits edits{now != generation_, now / bookmark_edit != generation_ / bookmark_edit};
        if (!edits.bookmarks) generation_ = now;
        return edits;
    }

    /// Makes every runtime, this one too, read the held keys and the refreshes again.
    void publish_error_edits() { row_.set_generation(generation_ + 1); }
    /// Makes another runtime that is streaming start again from the bookmarks.
    void publish_new_bookmarks() { row_.set_generation(generation_ += bookmark_edit); }

private:
    static constexpr std::uint64_t bookmark_edit = std::uint64_t{1} << 32;

    state::State row_;
    std::uint64_t generation_;
    RowLock usual_mode_;
    RowLock mode_;
};

}  // namespace rh
