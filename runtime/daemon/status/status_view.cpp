#include "daemon/status/status_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/types/time.hpp"
#include "support/text.hpp"

namespace rh::daemon {
namespace {

/// An exit can write anything into its text, under any code, and a complaint about a configuration can quote it.
bool has_own_text(const Failure& failure) {
    if (failure.code == code::crash || failure.code == code::timeout) return true;
    if (failure.outage != Outage::None) return true;
    if (failure.fault == Fault::Usage) return false;
    if (failure.fault != Fault::Transient && failure.place.find(", exit ") != std::string::npos) return false;
    const std::string_view plain[] = {code::parse,   code::data,       code::absent,     code::no_key, code::duplicate,
                                      code::missing, code::new_column, code::no_types,   code::limit,  code::locked,
                                      code::full,    code::refused,    code::connection, code::source, code::target};
    return std::find(std::begin(plain), std::end(plain), failure.code) != std::end(plain);
}

}  // namespace

Notice::Notice(std::string_view what_followed, const Failure& failure)
    : time(time::now_micros()),
      result(what_followed),
      code(failure.code),
      place(failure.place),
      cause(has_own_text(failure) ? failure.cause : "") {}

void BurstTimes::add(double took) {
    ++count;
    seconds += took;
    for (std::size_t index = 0; index < bounds.size(); ++index) up_to[index] += took <= bounds[index] ? 1 : 0;
}

bool Overview::is_healthy() const {
    return std::ranges::all_of(subscriptions, &StatusView::is_healthy);
}

std::string as_health(const Overview& overview) {
    std::string text = overview.is_healthy() ? "ok\n" : "failing\n";
    for (const StatusView& subscription : overview.subscriptions) {
        text += fmt::format("{}: {}", printable(subscription.name), name_of(subscription.state));
        if (subscription.is_stuck)
            text += fmt::format(", no progress for {:.0f} s", subscription.seconds_without_progress);
        text += '\n';
    }
    return text;
}

}  // namespace rh::daemon
