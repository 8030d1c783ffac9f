#include "formats/resends/trail.hpp"

#include <limits>

namespace rh::resends {
namespace {

/// Every commit writes the trail, so it is short: once to twice this many fingerprints, and the landmarks.
constexpr std::size_t stride = 64;
constexpr std::size_t most_landmarks = 16;
/// Source times follow commits only roughly. In microseconds.
constexpr std::int64_t time_slack = 1'000'000;

std::uint64_t short_fingerprint(const Trace& trace) {
    return trace.fingerprint >> 16;
}

bool surely_precedes(const Trace& trace, const Reach& reach) {
    if (trace.reach.exceeds(reach)) return false;
    if (trace.reach.time != 0) return trace.reach.time < reach.time - time_slack;
    return trace.follows_commits && trace.reach.place < reach.place;
}

}  // namespace

void Trail::add(const Trace& trace) {
    if (last_.empty()) least_ = trace.reach;
    least_ = {std::min(least_.time, trace.reach.time), std::min(least_.place, trace.reach.place)};
    progress_.take(trace.reach);
    last_.push_back(short_fingerprint(trace));
    replay_.reset();
    unproved_ = 0;
    if (++changes_ == 1 || changes_ % stride == 0) add_landmark();
}

void Trail::add_landmark() {
    landmarks_.push_back({last_.back(), changes_, progress_});
    if (last_.size() >= 2 * stride) last_.erase(last_.begin(), last_.end() - stride);
    if (landmarks_.size() <= most_landmarks) return;
    // The one goes that leaves the smallest gap for its age. The first and the last two stay.
    auto spare = landmarks_.begin() + 1;
    double smallest = std::numeric_limits<double>::max();
    for (auto landmark = spare; landmark != landmarks_.end() - 2; ++landmark) {
        const std::uint64_t next = (landmark + 1)->changes;
        const double gap =
            static_cast<double>(next - (landmark - 1)->changes) / static_cast<double>(changes_ - next + stride);
        if (gap >= smallest) continue;
        smallest = gap;
        spare = landmark;
    }
    landmarks_.erase(spare);
}

Trail::Evidence Trail::find(const Trace& trace) const {
    const std::uint64_t fingerprint = short_fingerprint(trace);
    if (std::ranges::count(last_, fingerprint) > 0 ||
        std::ranges::count(landmarks_, fingerprint, &Landmark::fingerprint) > 0)
        return Evidence::Came;
    const bool may_be_forgotten = changes_ > last_.size() && landmarks_.size() >= 2 && !least_.exceeds(trace.reach) &&
                                  !trace.reach.exceeds(landmarks_[landmarks_.size() - 2].progress.reach);
    return may_be_forgotten ? Evidence::Untold : Evidence::Unseen;
}

void Trail::repeat(const Trace& trace) {
    unproved_ = 0;
    replay_.reset();
    for (std::size_t index = 0; index + 1 < landmarks_.size(); ++index) {
        if (landmarks_[index].fingerprint == short_fingerprint(trace))
            replay_ = Replay{index + 1, landmarks_[index + 1].progress.rises, true, landmarks_[index].progress};
    }
}

void Trail::presume(const Trace& trace) {
    if (!replay_ || strays(trace)) {
        const auto awaited = std::ranges::find_if(
            landmarks_, [&](const Landmark& landmark) { return surely_precedes(trace, landmark.progress.reach); });
        std::uint64_t passed = 0;
        for (const Landmark& landmark : landmarks_) {
            if (trace.reach.exceeds(landmark.progress.reach)) passed = landmark.changes;
        }
        const std::uint64_t end = awaited == landmarks_.end() ? changes_ : awaited->changes;
        replay_ = Replay{static_cast<std::size_t>(awaited - landmarks_.begin()), end - passed, false, {}};
    }
    replay_->progress.take(trace.reach);
    ++unproved_;
}

bool Trail::strays(const Trace& trace) const {
    if (!replay_) return false;
    Progress next = replay_->progress;
    next.take(trace.reach);
    return next.rises > replay_->most_rises ||
           (replay_->awaited < landmarks_.size() && trace.reach.exceeds(landmarks_[replay_->awaited].progress.reach));
}

}  // namespace rh::resends
