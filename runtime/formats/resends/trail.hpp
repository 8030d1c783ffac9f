#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

/// A position only says that a change lies behind the head, as do those of another partition, a backfill or a restored
/// source. The trail is the evidence that it has come before: the fingerprints of a table's last changes, and of a few
/// *landmarks* among the older ones, which lie further apart the older they are.
///
/// A resend repeats all from some change on. So one between two landmarks is *presumed* resent, and proved so when the
/// next landmark comes again. It is refuted when the stream passes that landmark, or has too many changes before it.
namespace rh::resends {

/// Two numbers that a change keeps when it is resent, or the highest of each among several changes.
struct Reach {
    std::int64_t time = 0;
    std::uint64_t place = 0;

    /// If so, this is none of the changes that `other` stands for.
    [[nodiscard]] bool exceeds(const Reach& other) const { return time > other.time || place > other.place; }
};

/// What a change is known by when it comes again.
struct Trace {
    std::uint64_t fingerprint = 0;
    Reach reach;
    bool follows_commits = false;  ///< Its place does.
};

class Trail {
public:
    enum class Evidence : std::uint8_t { Came, Unseen, Untold };

    /// For a change that is applied. It ends a replay.
    void add(const Trace& trace);
    [[nodiscard]] bool empty() const { return last_.empty(); }
    [[nodiscard]] Evidence find(const Trace& trace) const;

    /// For a change that is known to have come. It proves those that were presumed.
    void repeat(const Trace& trace);
    void presume(const Trace& trace);
    /// Asks for no more proof of what has been presumed so far.
    void accept() { unproved_ = 0; }
    [[nodiscard]] std::uint64_t unproved() const { return unproved_; }
    /// Whether a replay that is under way cannot have this change next.
    [[nodiscard]] bool strays(const Trace& trace) const;
    /// Whether the replay has repeated a landmark, and has kept to the trail since.
    [[nodiscard]] bool is_anchored() const { return replay_ && replay_->is_anchored; }

    /// The stored form, for `TableHistory::each_number`.
    template <class Self, class All, class List, class Optional>
    static void each_number(Self& self, All all, List list, Optional optional) {
        const auto progress = [&](auto& item) { all(item.reach.time, item.reach.place, item.rises); };
        all(self.least_.time, self.least_.place, self.unproved_, self.changes_);
        progress(self.progress_);
        list(self.last_, all);
        list(self.landmarks_, [&](auto& landmark) {
            all(landmark.fingerprint, landmark.changes);
            progress(landmark.progress);
        });
        optional(self.replay_, [&](auto& replay) {
            all(replay.awaited, replay.most_rises, replay.is_anchored);
            progress(replay.progress);
        });
    }

private:
    /// It counts only the changes that reach further, so a replay that starts again counts none twice.
    struct Progress {
        Reach reach;
        std::uint64_t rises = 0;

        void take(const Reach& next) {
            rises += next.exceeds(reach) ? 1U : 0U;
            reach = {std::max(reach.time, next.time), std::max(reach.place, next.place)};
        }
    };
    struct Landmark {
        std::uint64_t fingerprint = 0;
        std::uint64_t changes = 0;  ///< Up to and with it.
        Progress progress;
    };
    struct Replay {
        std::size_t awaited = 0;       ///< The landmark that it must repeat, if there is one with this index.
        std::uint64_t most_rises = 0;  ///< Until then.
        bool is_anchored = false;
        Progress progress;
    };

    void add_landmark();

    std::uint64_t changes_ = 0;
    std::vector<std::uint64_t> last_;  ///< All that follow the last landmark but one, at least.
    std::vector<Landmark> landmarks_;
    Reach least_;
    Progress progress_;
    std::optional<Replay> replay_;
    std::uint64_t unproved_ = 0;
};

}  // namespace rh::resends
