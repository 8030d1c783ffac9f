#pragma once

#include <string>
#include <utility>

#include "exit_host/loader/float_mode.hpp"
#include "ports/exit.hpp"

namespace rh::exits {

/// Marks this thread as running an exit's code. A crash or an `exit()` meanwhile prints where, before the process dies.
/// Afterwards the floating-point mode is the default again, and a child that the exit has forked goes no further.
class InExit {
public:
    InExit(const std::string& who, const char* when) : who_(who), when_(when) { enter(); }
    InExit(const std::string& who, const Call& call) : who_(who), call_(&call) { enter(); }
    ~InExit() {
        if (!is_float_mode_default() || thread.is_forked) [[unlikely]]
            clean_up();
        thread.current = outer_;
    }
    InExit(const InExit&) = delete;
    InExit& operator=(const InExit&) = delete;

    /// For the host of isolated exits, whose parent reports how it ended.
    static void stay_silent();

    /// Prints that the exit of this thread did `what`; false where it is in none. Safe in a signal handler.
    static bool report(const char* what);

private:
    void enter() {
        if (!thread.is_ready) prepare_thread();
        outer_ = std::exchange(thread.current, this);
    }
    static void prepare_thread();
    void clean_up() const;

    struct Thread {
        const InExit* current;
        bool is_ready;
        bool is_forked;
    };
    static inline constinit thread_local Thread thread = {};

    const std::string& who_;
    const char* when_ = nullptr;
    const Call* call_ = nullptr;
    const InExit* outer_;
};

/// Such as `SIGSEGV (a bad pointer or a stack overflow)`; null for a signal that is no crash.
const char* crash_signal_name(int signal);

/// The row failure RHTHROW for the exception that is being handled, which came out of a library.
[[noreturn]] void fail_with_current_exception();

}  // namespace rh::exits
