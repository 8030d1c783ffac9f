#include "exit_host/isolation/watchdog.hpp"

#include <fcntl.h>
#include <poll.h>

#include <csignal>
#include <cstdlib>
#include <thread>

namespace rh::exits {
namespace {

constexpr int milliseconds_between_checks = 10;

[[noreturn]] void die() {
    ::kill(::getpid(), SIGKILL);
    ::_exit(EXIT_FAILURE);
}

}  // namespace

Watchdog::Watchdog(SharedMemory& shared, std::uint64_t memory_limit)
    : shared_(shared), memory_limit_(memory_limit), statistics_(::open("/proc/self/statm", O_RDONLY | O_CLOEXEC)) {
    std::thread([this] { watch(); }).detach();
}

void Watchdog::check_memory() const {
    if (memory_limit_ == 0) return;
    std::array<char, 128> pages = {};
    if (::pread(statistics_.get(), pages.data(), pages.size() - 1, 0) <= 0) return;
    char* after_total = nullptr;
    static_cast<void>(std::strtoull(pages.data(), &after_total, 10));
    const std::uint64_t resident = std::strtoull(after_total, nullptr, 10);
    if (resident * static_cast<std::uint64_t>(::getpagesize()) <= memory_limit_) return;
    shared_.over_memory = true;
    die();
}

void Watchdog::watch() const {
    pollfd runtime = {.fd = host_socket, .events = POLLRDHUP, .revents = 0};
    while (::poll(&runtime, 1, memory_limit_ == 0 ? -1 : milliseconds_between_checks) <= 0) check_memory();
    die();
}

}  // namespace rh::exits
