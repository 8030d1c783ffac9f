#include "daemon/signals.hpp"

#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "support/process/ending.hpp"
#include "support/process/signals.hpp"

namespace rh::daemon::signals {
namespace {

std::atomic<bool> end_asked = false;
std::atomic<bool> reload_asked = false;
/// Posting to a semaphore is one of the few things that a handler may do.
sem_t bell;

void on_signal(int number) {
    const int earlier_error = errno;
    (number == SIGHUP ? reload_asked : end_asked) = true;
    if (number != SIGHUP) process::note_request_to_end();
    wake();
    errno = earlier_error;
}

}  // namespace

void install() {
    sem_init(&bell, 0, 0);
    process::take_signal(SIGHUP, on_signal, SA_RESTART);
    for (const int number : {SIGTERM, SIGINT}) process::take_signal(number, on_signal, SA_RESTART | SA_RESETHAND);
}

bool is_end_asked() {
    return end_asked;
}

bool take_reload() {
    return reload_asked.exchange(false);
}

void wait(std::chrono::milliseconds longest) {
    const std::chrono::nanoseconds end = std::chrono::steady_clock::now().time_since_epoch() + longest;
    const auto seconds = std::chrono::floor<std::chrono::seconds>(end);
    const timespec deadline{seconds.count(), (end - seconds).count()};
    sem_clockwait(&bell, CLOCK_MONOTONIC, &deadline);
}

void wake() {
    sem_post(&bell);
}

}  // namespace rh::daemon::signals
