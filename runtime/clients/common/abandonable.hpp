#pragma once

#include <chrono>
#include <future>
#include <optional>
#include <thread>
#include <type_traits>
#include <utility>

#include "support/process/ending.hpp"

namespace rh::clients {

/// Makes a library's call that nothing can interrupt, such as a login with its look-up of a name, on another thread.
/// It gives nothing after `limit`, or once the call is overdue at the end of the process. The call then runs on alone,
/// so it must own all that it uses.
template <class Call>
std::optional<std::invoke_result_t<Call&>> call_abandonably(Call call,
                                                            std::optional<std::chrono::milliseconds> limit = {}) {
    const auto began = std::chrono::steady_clock::now();
    std::packaged_task<std::invoke_result_t<Call&>()> task(std::move(call));
    auto result = task.get_future();
    std::thread thread(std::move(task));
    while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
        if (!process::is_overdue(began) && !(limit && std::chrono::steady_clock::now() - began > *limit)) continue;
        thread.detach();
        return std::nullopt;
    }
    thread.join();
    return result.get();
}

}  // namespace rh::clients
