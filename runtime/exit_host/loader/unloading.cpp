#include "exit_host/loader/unloading.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <thread>

namespace rh::exits {
namespace {

/// These call nothing back by themselves.
constexpr std::string_view passive_libraries[] = {
    "libc.so",     "libm.so", "libmvec.so", "libdl.so",     "librt.so", "libpthread.so", "ld-",        "libstdc++.so",
    "libgcc_s.so", "libz.so", "libc++",     "libcrypto.so", "libasan",  "libubsan",      "libtsan.so", "libatomic.so"};

/// The starts of the names of their functions that keep a pointer to the caller's code or data. `atexit` and
/// `pthread_atfork` are not among them, since the loader undoes those.
constexpr std::string_view keeping_functions[] = {"pthread_create",
                                                  "thrd_create",
                                                  "clone",
                                                  "_ZNSt6thread",
                                                  "_ZNSt3__16thread",
                                                  "pthread_key_create",
                                                  "tss_create",
                                                  "signal",
                                                  "__sysv_signal",
                                                  "sysv_signal",
                                                  "bsd_signal",
                                                  "sigaction",
                                                  "sigset",
                                                  "sigaltstack",
                                                  "timer_create",
                                                  "aio_",
                                                  "lio_",
                                                  "mq_notify",
                                                  "getaddrinfo_a",
                                                  "dlopen",
                                                  "dlmopen",
                                                  "dlsym",
                                                  "syscall",
                                                  "putenv",
                                                  "on_exit",
                                                  "openlog",
                                                  "setbuf",
                                                  "setvbuf",
                                                  "fopencookie",
                                                  "_ZSt13set_terminate",
                                                  "_ZSt15set_new_handler",
                                                  "_ZNSt6locale6global",
                                                  "_ZNSt9basic_iosIcSt11char_traitsIcEE5rdbufEP",
                                                  "_ZNSt9basic_iosIcSt11char_traitsIcEE5imbue"};

constexpr std::chrono::seconds time_to_end(5);

std::atomic<bool> has_lasting_library = false;
std::atomic<int> ending_status = 0;

[[noreturn]] void end_after_warning(std::string_view line) {
    [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, line.data(), line.size());
    ::_exit(ending_status);
}

void end_after_crash(int /*signal*/) {
    end_after_warning(
        "rowhook: warning: an exit's library crashed as the process ended, which has lost no change; have the exit "
        "stop its threads in its destructor\n");
}

void* end_when_late(void* /*unused*/) {
    std::this_thread::sleep_for(time_to_end);
    end_after_warning(
        "rowhook: warning: an exit's library hung as the process ended, which has lost no change; have the exit stop "
        "its threads in its destructor\n");
}

}  // namespace

bool can_be_unloaded(const ElfFacts& facts) {
    const auto is_among = [](const auto& starts) {
        return [&starts](const std::string& name) {
            return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
        };
    };
    return !facts.exported.empty() && std::ranges::all_of(facts.needed, is_among(passive_libraries)) &&
           std::ranges::none_of(facts.imported, is_among(keeping_functions));
}

void note_lasting_library() {
    has_lasting_library = true;
}

void guard_ending(int status) {
    if (!has_lasting_library) return;
    ending_status = status;
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) std::signal(number, end_after_crash);
    if (pthread_t thread{}; ::pthread_create(&thread, nullptr, end_when_late, nullptr) == 0) ::pthread_detach(thread);
    std::fflush(nullptr);
}

}  // namespace rh::exits
