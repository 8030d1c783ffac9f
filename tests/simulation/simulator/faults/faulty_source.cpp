#include "faults/faulty_source.hpp"

#include <deque>
#include <utility>

#include "kept_row.hpp"

namespace sim {
namespace {

class FaultySource final : public rh::Source {
public:
    FaultySource(std::unique_ptr<rh::Source> source, Faults& faults, Flaw flaw, Pauses* pauses,
                 std::function<void(std::uint64_t)> on_acknowledge)
        : source_(std::move(source)),
          faults_(faults),
          flaw_(flaw),
          pauses_(pauses),
          on_acknowledge_(std::move(on_acknowledge)),
          dice_(faults.dice().fork()),
          failure_(faults.for_reading()),
          longest_read_(dice_.pick<std::size_t>({2, 12, 60, 1000})),
          until_failure_(dice_.below(60)) {}

    void start(const rh::Bookmarks& bookmarks) override { source_->start(bookmarks); }

    State read(rh::Batch& batch, std::chrono::milliseconds wait) override {
        if (is_used_up()) {
            next_change_ = next_boundary_ = next_omission_ = 0;
            state_ = source_->read(wholes_.emplace_back(), wait);
        }
        for (std::size_t items = dice_.below(longest_read_ + 1); items > 0 && !is_used_up(); --items) {
            if (failure_ && until_failure_-- == 0) {
                faults_.tally().add(Tally::failed_read);
                throw rh::Error(*failure_);
            }
            hand_over_next(wholes_.back(), batch);
        }
        if (is_used_up() && state_ == State::End) return State::End;
        return pauses_ != nullptr && pauses() ? State::Dry : State::More;
    }

    void acknowledge(const rh::Bookmark& bookmark, bool ends_input) override {
        if (const auto failure = faults_.at(Moment::Acknowledgement)) throw rh::Error(*failure);
        on_acknowledge_(bookmark.sequence);
        source_->acknowledge(bookmark, ends_input);
        if (const auto failure = faults_.at(Moment::Acknowledgement)) throw rh::Error(*failure);
    }

    std::optional<rh::Lag> lag(const rh::Bookmarks& bookmarks) override { return source_->lag(bookmarks); }

private:
    /// Never twice running, or what the runtime does would depend on how far the reading thread has come.
    bool pauses() {
        is_dry_ = !is_dry_ && dice_.percent(40);
        pauses_->add_read(is_dry_ ? at_boundary_ : 0);
        return is_dry_;
    }

    [[nodiscard]] bool is_used_up() const {
        if (wholes_.empty()) return true;
        const rh::Batch& whole = wholes_.back();
        return next_change_ == whole.changes.size() && next_boundary_ == whole.boundaries.size() &&
               next_omission_ == whole.omissions.size();
    }

    /// Rows are copied into the batch, so that a runtime which uses one after it has let go of it finds other values.
    void hand_over_next(const rh::Batch& whole, rh::Batch& batch) {
        if (next_omission_ < whole.omissions.size() && whole.omissions[next_omission_].boundary <= next_boundary_) {
            batch.omissions.emplace_back(whole.omissions[next_omission_++]).boundary =
                static_cast<std::uint32_t>(batch.boundaries.size());
        } else if (next_boundary_ < whole.boundaries.size() && whole.boundaries[next_boundary_].end <= next_change_) {
            batch.boundaries.emplace_back(whole.boundaries[next_boundary_++]).end =
                static_cast<std::uint32_t>(batch.changes.size());
            at_boundary_ = batch.boundaries.back().bookmark.sequence;
        } else {
            at_boundary_ = 0;
            rh::Change& change = batch.changes.emplace_back(whole.changes[next_change_++]);
            change.before = kept_row(change.before, batch.arena);
            change.after = kept_row(change.after, batch.arena);
            if (flaw_ == Flaw::SnapshotAsInserts) change.delivery = rh::Delivery::Streamed;
        }
    }

    std::unique_ptr<rh::Source> source_;
    Faults& faults_;
    Flaw flaw_;
    Pauses* pauses_;
    std::function<void(std::uint64_t)> on_acknowledge_;

    // The reading thread has dice of its own, so how far it gets ahead changes nothing.
    Dice dice_;
    std::optional<rh::Failure> failure_;
    std::size_t longest_read_;
    std::size_t until_failure_;
    bool is_dry_ = false;
    std::uint64_t at_boundary_ = 0;  ///< Its sequence, unless a change has followed it.

    std::deque<rh::Batch> wholes_;
    State state_ = State::More;
    std::size_t next_change_ = 0;
    std::size_t next_boundary_ = 0;
    std::size_t next_omission_ = 0;
};

}  // namespace

std::unique_ptr<rh::Source> with_faults(std::unique_ptr<rh::Source> source, Faults& faults, Flaw flaw, Pauses* pauses,
                                        std::function<void(std::uint64_t)> on_acknowledge) {
    return std::make_unique<FaultySource>(std::move(source), faults, flaw, pauses, std::move(on_acknowledge));
}

}  // namespace sim
