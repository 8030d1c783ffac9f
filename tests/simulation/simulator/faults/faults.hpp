#pragma once

#include <atomic>
#include <optional>

#include "dice.hpp"
#include "support/error.hpp"
#include "tally.hpp"

namespace sim {

/// Where a fault can strike.
enum class Moment { Read, Write, Bookmark, BeforeCommit, AfterCommit, Acknowledgement };

/// Decides what goes wrong during one command. Only the applying thread asks it, so a seed always takes one course.
class Faults {
public:
    /// At most `budget` faults strike.
    Faults(Dice dice, std::size_t budget, Tally& tally);

    /// Nothing where all goes well. After a crash everything fails, so that no later step can leave a trace.
    std::optional<rh::Failure> at(Moment moment);
    /// The fault that ends a reading of the source, if there is to be one.
    std::optional<rh::Failure> for_reading();

    Dice& dice() { return dice_; }
    Tally& tally() { return tally_; }
    [[nodiscard]] const std::atomic<bool>& stop_request() const { return stop_request_; }
    [[nodiscard]] bool any_struck() const { return struck_ > 0; }
    [[nodiscard]] bool has_crashed() const { return has_crashed_; }
    [[nodiscard]] bool has_lost_reply() const { return has_lost_reply_; }

private:
    Tally::Event draw(Moment moment);

    Dice dice_;
    std::size_t budget_;
    Tally& tally_;
    double chance_in_commit_;
    double chance_elsewhere_;
    std::size_t struck_ = 0;
    bool has_crashed_ = false;
    bool has_lost_reply_ = false;
    std::atomic<bool> stop_request_ = false;
};

}  // namespace sim
