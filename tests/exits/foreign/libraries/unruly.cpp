// Does what libraries do to a process, as the param `does` says, on a table with the columns id, d, r and s.

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <rowhook/exit.hpp>
#include <thread>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace {

[[noreturn]] void spin() {
    while (true) usleep(1000);
}

void seize_signals() {
    struct sigaction action {};
    action.sa_handler = [](int) { _exit(99); };
    sigaction(SIGHUP, &action, nullptr);
    for (const int number : {SIGTERM, SIGINT, SIGUSR1}) std::signal(number, action.sa_handler);
    sigset_t orders;
    sigemptyset(&orders);
    for (const int number : {SIGHUP, SIGTERM, SIGINT}) sigaddset(&orders, number);
    pthread_sigmask(SIG_BLOCK, &orders, nullptr);
}

void bend_floats() {
    std::fesetround(FE_UPWARD);
}

/// Flush-to-zero, denormals-are-zero and the rounding modes in turn, past the C library.
void bend_sse([[maybe_unused]] std::int64_t id) {
#ifdef __x86_64__
    constexpr unsigned modes[] = {0x8000, 0x40, 0x2000, 0x4000, 0x6000};
    _mm_setcsr(_mm_getcsr() | modes[id % 5]);
#endif
}

/// The child stays until it is told to go, and reports through a pipe of the exit's own.
void fork_lingerer() {
    int ends[2];
    if (pipe(ends) != 0) std::abort();
    const pid_t child = fork();
    if (child == 0) {
        alarm(100);
        if (write(ends[1], "x", 1) != 1) _exit(1);
        while (true) pause();
    }
    close(ends[1]);
    char byte = 0;
    if (read(ends[0], &byte, 1) != 1) std::abort();
    close(ends[0]);
    std::ofstream("child.txt") << child << '\n';
}

class Unruly : public rowhook::Exit {
public:
    explicit Unruly(rowhook::Setup& setup) : does_(setup.params()["does"].as<std::string>()) {
        if (does_ == "thread") std::thread(spin).detach();
        if (does_ == "thread" || does_ == "signals") seize_signals();
        if (does_ == "floats") bend_floats();
        if (does_ == "print") std::puts("made");
    }
    ~Unruly() override {
        if (does_ == "print") std::puts("gone");
    }

    rowhook::Result before_insert(rowhook::Call& call) override {
        if (does_ == "signals") seize_signals();
        if (does_ == "print" && std::system("echo from a child") != 0) std::abort();
        if (does_ == "fork") fork_lingerer();
        if (does_ == "return") return_twice();
        if (does_ == "crash at the end") static std::thread never_joined(spin);
        if (does_ == "hang at the end") wait_on_a_static();
        if (does_ == "flush at the end") log() << "buffered";
        if (does_ == "floats" && std::fegetround() != FE_TONEAREST) return rowhook::fail("TST0001", "an old mode");
        if (does_ == "floats") bend_floats();
        if (does_ == "sse") bend_sse(*call.after().get<std::int64_t>("id"));
        if (does_ == "floats" || does_ == "sse" || does_ == "copy")
            call.final().set("s", *call.after().get<double>("d"));
        if (does_ == "floats" && std::fegetround() != FE_UPWARD) return rowhook::fail("TST0002", "its mode is lost");
        return rowhook::ok();
    }

private:
    static std::ofstream& log() {
        static std::ofstream file("log.txt");
        return file;
    }

    static void return_twice() {
        if (const pid_t child = fork(); child > 0) waitpid(child, nullptr, 0);
    }

    static void wait_on_a_static() {
        static std::mutex mutex;
        static std::condition_variable never;
        static bool is_waiting = false;
        std::unique_lock lock(mutex);
        std::thread([] {
            std::unique_lock own(mutex);
            is_waiting = true;
            never.notify_all();
            never.wait(own, [] { return false; });
        }).detach();
        never.wait(lock, [] { return is_waiting; });
    }

    std::string does_;
};

}  // namespace

ROWHOOK_EXIT(Unruly)
