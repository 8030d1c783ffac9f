#include "support/process/ending.hpp"

#include <atomic>

namespace rh::process {
namespace {

using Moment = std::chrono::steady_clock::time_point;

constexpr std::chrono::seconds grace_for_last_commit(4);
constexpr std::chrono::seconds grace_for_each_wait(1);

std::atomic<Moment> end_of_grace = Moment::max();

}  // namespace

void note_request_to_end() {
    if (end_of_grace.load() == Moment::max()) end_of_grace = std::chrono::steady_clock::now() + grace_for_last_commit;
}

bool is_overdue(Moment began) {
    const Moment now = std::chrono::steady_clock::now();
    return now >= end_of_grace.load() && now - began >= grace_for_each_wait;
}

}  // namespace rh::process
