// Runtimes such as GnuCOBOL's take SIGHUP and SIGTERM as they start, which can be in any call and on any thread. A
// library finds these functions before the C library's, and they leave the signals that rowhook has taken as they are.

#include <dlfcn.h>

#include <csignal>

#include "support/process/signals.hpp"

namespace {

int real_sigaction(int number, const struct sigaction* action, struct sigaction* earlier) {
    static const auto next = reinterpret_cast<decltype(&real_sigaction)>(dlsym(RTLD_NEXT, "sigaction"));
    return next(number, action, earlier);
}

using SetHandler = sighandler_t (*)(int, sighandler_t);

sighandler_t set_handler(SetHandler next, int number, sighandler_t handler) {
    if (!rh::process::is_signal_taken(number)) return next(number, handler);
    struct sigaction present {};
    real_sigaction(number, nullptr, &present);
    return present.sa_handler;
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] int sigaction(int number, const struct sigaction* action,
                                             struct sigaction* earlier) noexcept {
    return real_sigaction(number, rh::process::is_signal_taken(number) ? nullptr : action, earlier);
}

[[gnu::visibility("default")]] sighandler_t signal(int number, sighandler_t handler) noexcept {
    static const auto next = reinterpret_cast<SetHandler>(dlsym(RTLD_NEXT, "signal"));
    return set_handler(next, number, handler);
}

/// What `signal` is in strict C.
[[gnu::visibility("default")]] sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
    static const auto next = reinterpret_cast<SetHandler>(dlsym(RTLD_NEXT, "__sysv_signal"));
    return set_handler(next, number, handler);
}
}
