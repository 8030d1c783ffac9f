#include "faults/faults.hpp"

#include <fmt/core.h>

#include "support/log.hpp"

namespace sim {

using rh::Failure;
using rh::Fault;

Faults::Faults(Dice dice, std::size_t budget, Tally& tally)
    : dice_(dice),
      budget_(budget),
      tally_(tally),
      chance_in_commit_(dice_.pick({0., 3., 8., 15.})),
      chance_elsewhere_(dice_.pick({0., 0.3, 1.5})) {}

std::optional<Failure> Faults::at(Moment moment) {
    if (!has_crashed_) {
        if (struck_ >= budget_ || !dice_.percent(moment >= Moment::Bookmark ? chance_in_commit_ : chance_elsewhere_))
            return std::nullopt;
        const Tally::Event event = draw(moment);
        ++struck_;
        tally_.add(event);
        constexpr const char* moments[] = {"at a read",       "at a write",     "at the bookmark",
                                           "before a commit", "after a commit", "at an acknowledgement"};
        rh::log::info(fmt::format("fault {}: one of the {}", moments[static_cast<int>(moment)], Tally::names[event]));
        has_lost_reply_ = has_lost_reply_ || event == Tally::lost_reply;
        switch (event) {
            case Tally::stop_request: stop_request_ = true; return std::nullopt;
            case Tally::lock: return Failure{Fault::Transient, rh::code::locked, "a deadlock"};
            case Tally::full_disk: return Failure{Fault::Fatal, rh::code::full, "the disk is full"};
            case Tally::lost_reply:
            case Tally::lost_connection:
                return Failure{Fault::Transient, rh::code::connection, "the connection is lost"};
            default: has_crashed_ = true;
        }
    }
    return Failure{Fault::Fatal, rh::code::target, "the process has been killed"};
}

Tally::Event Faults::draw(Moment moment) {
    const Tally::Event crash = moment >= Moment::Bookmark ? Tally::crash_in_commit : Tally::crash;
    if (moment == Moment::AfterCommit) return dice_.pick({crash, Tally::lost_reply});
    if (moment == Moment::Acknowledgement) return dice_.pick({crash, crash, Tally::lost_connection});
    if (moment == Moment::Read) return dice_.pick({crash, Tally::lost_connection, Tally::lock, Tally::stop_request});
    return dice_.pick(
        {crash, crash, Tally::full_disk, Tally::full_disk, Tally::lost_connection, Tally::lock, Tally::stop_request});
}

std::optional<Failure> Faults::for_reading() {
    if (struck_ >= budget_ || !dice_.percent(12)) return std::nullopt;
    ++struck_;
    if (dice_.percent(50)) return Failure{Fault::Transient, rh::code::connection, "the source has hung up"};
    return Failure{Fault::Fatal, rh::code::source, "the source cannot be read"};
}

}  // namespace sim
