#include "apply/transactions/doubts.hpp"

#include <fmt/core.h>

#include <chrono>
#include <memory>

#include "state/trail/receipts.hpp"
#include "support/log.hpp"

namespace rh {

void Doubts::settle(Drivers& drivers) {
    for (; !doubts_.empty(); doubts_.pop_front()) {
        const Doubt& doubt = doubts_.front();
        const std::unique_ptr<Target> target = drivers.open_target(*doubt.target);
        const bool has_committed = state::Receipts::is_stored(*target, doubt.receipt);
        if (has_committed) {
            tell_of_commit(doubt.hearers, doubt.messages);
        } else {
            for (const Hearer& hearer : doubt.hearers) hearer.tell_of_rollback();
        }
        state::Receipts::try_to_remove(*target, has_committed ? doubt.receipt : doubt.former_receipt);
    }
}

void Doubts::settle_or_give_up(Drivers& drivers) noexcept {
    constexpr int most_tries = 3;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    for (int tries = 1; !doubts_.empty(); ++tries) {
        try {
            settle(drivers);
        } catch (const Error& error) {
            if (tries < most_tries && std::chrono::steady_clock::now() < deadline) continue;
            const Doubt& doubt = doubts_.front();
            log::warning(fmt::format("target {} has not confirmed its last commit, so exit {} is not told of it: {}",
                                     doubt.target->name, doubt.hearers.front().config->name, error.what()));
            for (const Hearer& hearer : doubt.hearers) hearer.tell_of_rollback();
            doubts_.pop_front();
        }
    }
}

}  // namespace rh
