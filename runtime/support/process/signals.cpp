#include "support/process/signals.hpp"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace rh::process {
namespace {

std::atomic<pid_t> signals_owner = 0;
std::array<std::atomic<bool>, NSIG> taken_signals;
constexpr std::array orders = {SIGHUP, SIGINT, SIGTERM};

void give_signals_back() {
    struct sigaction action {};
    action.sa_handler = SIG_DFL;
    for (const int number : orders) {
        if (taken_signals[number].exchange(false)) sigaction(number, &action, nullptr);
    }
}

/// The kernel gives a signal to any thread that does not block it, and no exit runs on this one.
void* await_orders(void* /*unused*/) {
    sigset_t others;
    sigfillset(&others);
    for (const int number : orders) sigdelset(&others, number);
    pthread_sigmask(SIG_SETMASK, &others, nullptr);
    while (true) pause();
}

void start_awaiting_orders() {
    constexpr std::size_t stack_bytes = 1 << 20;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    // Where no thread can be made, the next one that is needed reports it.
    pthread_t thread{};
    pthread_create(&thread, &attributes, await_orders, nullptr);
    pthread_attr_destroy(&attributes);
    pthread_atfork(nullptr, nullptr, give_signals_back);
}

}  // namespace

void take_signal(int number, void (*handler)(int), int flags) {
    static std::once_flag started;
    if (handler != SIG_IGN && handler != SIG_DFL) std::call_once(started, start_awaiting_orders);
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = flags;
    signals_owner = getpid();
    taken_signals[number] = false;
    sigaction(number, &action, nullptr);
    taken_signals[number] = true;
}

bool is_signal_taken(int number) {
    return number > 0 && number < NSIG && taken_signals[number] && signals_owner == getpid();
}

}  // namespace rh::process
