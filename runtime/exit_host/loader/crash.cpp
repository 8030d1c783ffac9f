#include "exit_host/loader/crash.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <vector>

namespace rh::exits {
namespace {

constexpr int failure_status = 12;

struct CrashSignal {
    int number;
    const char* name;
    struct sigaction earlier;
};

std::array<CrashSignal, 6> crash_signals = {{
    {SIGSEGV, "SIGSEGV (a bad pointer or a stack overflow)", {}},
    {SIGBUS, "SIGBUS (a bad pointer)", {}},
    {SIGFPE, "SIGFPE (a division by zero)", {}},
    {SIGILL, "SIGILL (an illegal instruction)", {}},
    {SIGABRT, "SIGABRT (abort or a failed assertion)", {}},
    {SIGTRAP, "SIGTRAP (a trap instruction)", {}},
}};

bool is_silent = false;
pid_t runtime_process = 0;

/// Builds a line without allocating.
class Line {
public:
    Line& operator<<(std::string_view text) {
        for (const char c : text.substr(0, bytes_.size() - 1 - size_)) {
            bytes_[size_++] = static_cast<unsigned char>(c) < ' ' ? '?' : c;
        }
        return *this;
    }

    bool print() {
        bytes_[size_++] = '\n';
        return ::write(STDERR_FILENO, bytes_.data(), size_) > 0;
    }

private:
    std::array<char, 2048> bytes_;
    std::size_t size_ = 0;
};

/// Hands the signal on to whoever had it, such as a sanitizer: a fault comes again by itself on return.
void on_crash(int number, siginfo_t* info, void* /*context*/) {
    for (const CrashSignal& signal : crash_signals) {
        if (signal.number != number) continue;
        InExit::report(signal.name);
        ::sigaction(number, &signal.earlier, nullptr);
    }
    if (info->si_code <= 0 || number == SIGTRAP) ::raise(number);
}

void on_exit_call() {
    if (!InExit::report("a call of exit()")) return;
    std::fflush(stdout);
    ::_exit(failure_status);
}

void install_handlers() {
    runtime_process = ::getpid();
    struct sigaction action = {};
    action.sa_sigaction = on_crash;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (CrashSignal& signal : crash_signals) ::sigaction(signal.number, &action, &signal.earlier);
    std::at_quick_exit(on_exit_call);
}

/// A stack for the handler, as the thread's own may be what overflowed. `exit()` destroys the thread's objects before
/// it does anything else, which makes this the place to notice it.
class ThreadWatch {
public:
    ThreadWatch() {
        stack_t present = {};
        if (::sigaltstack(nullptr, &present) != 0 || (present.ss_flags & SS_DISABLE) == 0) return;
        stack_.resize(std::size_t{64} * 1024);
        const stack_t own = {.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
        ::sigaltstack(&own, nullptr);
    }

    ~ThreadWatch() {
        on_exit_call();
        const stack_t none = {.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
        if (!stack_.empty()) ::sigaltstack(&none, nullptr);
    }

private:
    std::vector<char> stack_;
};

}  // namespace

void InExit::stay_silent() {
    is_silent = true;
}

void InExit::prepare_thread() {
    thread.is_ready = true;
    [[maybe_unused]] static const int watching =
        ::pthread_atfork(nullptr, nullptr, [] { thread.is_forked = thread.current != nullptr; });
    if (is_silent) return;
    static std::once_flag installed;
    std::call_once(installed, install_handlers);
    thread_local const ThreadWatch watch;
}

void InExit::clean_up() const {
    std::fesetenv(FE_DFL_ENV);
    if (!thread.is_forked) return;
    Line line;
    line << "rowhook: warning: " << who_ << ": a process that it forked has returned to rowhook, and is ended; "
         << "have that call _exit()";
    line.print();
    ::_exit(failure_status);
}

bool InExit::report(const char* what) {
    const InExit* const current = thread.current;
    if (current == nullptr || ::getpid() != runtime_process) return false;
    Line line;
    line << "rowhook: error: " << current->who_ << ", ";
    if (const Call* call = current->call_) {
        line << name_of(call->point) << ", at " << call->change->origin.position;
    } else {
        line << current->when_;
    }
    line << ": " << code::crash << ": the exit ended the runtime with " << what
         << "; the open burst is not committed: mend the exit, or set `isolation: process` on it";
    line.print();
    return true;
}

const char* crash_signal_name(int signal) {
    const auto* found = std::find_if(crash_signals.begin(), crash_signals.end(),
                                     [&](const CrashSignal& known) { return known.number == signal; });
    return found == crash_signals.end() ? nullptr : found->name;
}

void fail_with_current_exception() {
    std::string text = "the exit threw something that is not a std::exception";
    try {
        throw;
    } catch (const std::exception& error) {
        text = error.what();
    } catch (const std::string& thrown) {
        text = thrown;
    } catch (const char* thrown) {
        text = thrown;
    } catch (...) {
    }
    fail(Fault::Row, code::thrown, text);
}

}  // namespace rh::exits
