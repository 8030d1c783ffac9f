#pragma once

#include <list>
#include <string>
#include <vector>

#include "apply/transactions/hearer.hpp"
#include "ports/drivers.hpp"

namespace rh {

/// Commits whose answer was lost, with the exits that have yet to hear how they ended.
class Doubts {
public:
    struct Doubt {
        const TargetConfig* target = nullptr;
        std::string receipt;  ///< It is stored if the commit has happened.
        std::string former_receipt;
        std::vector<Hearer> hearers;
        UndoLog messages;
    };

    void add(Doubt doubt) { doubts_.push_back(std::move(doubt)); }
    /// Asks each target on a new connection, and tells the exits. It must come before they are made anew.
    void settle(Drivers& drivers);
    /// The same as the work ends. Where a target does not answer, its exits publish nothing.
    void settle_or_give_up(Drivers& drivers) noexcept;

private:
    std::list<Doubt> doubts_;
};

}  // namespace rh
